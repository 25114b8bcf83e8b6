import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ofetch } from 'ofetch';
import { freePort, HOST } from './programs.mjs';

/** Starts an nginx that serves `/items` at up to `rate` calls a second, and gives its URL. */
export async function startRateLimiter(programs, { rate, retryAfter }) {
  const folder = programs.folder();
  const port = await freePort();
  const buffers = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  writeFileSync(join(folder, 'items'), '[]');
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off;
    pid nginx.pid;
    error_log stderr crit;
    events {}
    http {
      access_log off;
      ${buffers.map((name) => `${name}_temp_path ${name};`).join(' ')}
      limit_req_zone $binary_remote_addr zone=callers:1m rate=${rate}r/s;
      limit_req_status 429;
      server {
        listen ${HOST}:${port};
        root .;
        error_page 429 @limited;
        location /items { limit_req zone=callers burst=${rate} nodelay; }
        location @limited { add_header Retry-After ${retryAfter} always; return 429; }
      }
    }`,
  );
  const url = `http://${HOST}:${port}`;
  await programs.serve('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    check: () => ofetch(`${url}/items`),
    stopSignal: 'SIGTERM',
  });
  return url;
}
