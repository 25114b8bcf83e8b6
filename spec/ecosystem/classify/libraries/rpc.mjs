import { createServer } from 'node:http2';
import { Code, ConnectError } from '@connectrpc/connect';
import grpc from '@grpc/grpc-js';
import { RpcException } from '@nestjs/microservices';
import { HOST, listen, TYPED } from './servers.mjs';

const ENDINGS = {
  UNKNOWN: 'failure',
  INVALID_ARGUMENT: 'answer',
  DEADLINE_EXCEEDED: 'timeout',
  NOT_FOUND: 'answer',
  ALREADY_EXISTS: 'answer',
  PERMISSION_DENIED: 'answer',
  RESOURCE_EXHAUSTED: 'failure',
  FAILED_PRECONDITION: 'answer',
  ABORTED: 'answer',
  OUT_OF_RANGE: 'answer',
  UNIMPLEMENTED: 'answer',
  INTERNAL: 'failure',
  UNAVAILABLE: 'failure',
  DATA_LOSS: 'failure',
  UNAUTHENTICATED: 'answer',
};

const encode = (value) => Buffer.from(JSON.stringify(value));
const decode = (bytes) => JSON.parse(bytes);
const reject = (error) => () => Promise.reject(error);

/** Asks the server on `port` to answer with `code`, or with no code not to answer. */
function ask(port, code, { deadline, onCall } = {}) {
  const client = new grpc.Client(`${HOST}:${port}`, grpc.credentials.createInsecure(), {
    'grpc.enable_http_proxy': 0,
  });
  return new Promise((_, fail) => {
    const call = client.makeUnaryRequest(
      '/users/get',
      encode,
      decode,
      { code },
      { deadline },
      fail,
    );
    onCall?.(call);
  });
}

export default async function (check) {
  const server = new grpc.Server();
  const handle = ({ request: { code } }, reply) => code && reply({ code, details: TYPED });
  server.register('/users/get', handle, encode, decode, 'unary');
  const port = await new Promise((resolve) =>
    server.bindAsync(`${HOST}:0`, grpc.ServerCredentials.createInsecure(), (_, it) => resolve(it)),
  );

  for (const [name, ending] of Object.entries(ENDINGS)) {
    const code = grpc.status[name];
    await check(`grpc-js: ${name}`, ending, () => ask(port, code));
    await check(`Connect: ${name}`, ending, reject(new ConnectError(TYPED, code)));
    await check(
      `RpcException: ${name}`,
      ending,
      reject(new RpcException({ code, message: TYPED })),
    );
  }

  await check('grpc-js: a deadline', 'timeout', () => ask(port, 0, { deadline: Date.now() + 20 }));
  await check('grpc-js: cancel()', 'cancellation', () =>
    ask(port, 0, { onCall: (call) => call.cancel() }),
  );
  await check("grpc-js: the server's CANCELLED", 'failure', () => ask(port, grpc.status.CANCELLED));
  const dying = await listen(createServer().on('stream', ({ session }) => session.destroy()));
  await check('grpc-js: a server that dies in mid-call', 'failure', () => ask(dying));

  const aborted = ConnectError.from(AbortSignal.abort().reason);
  await check('Connect: an abort', 'cancellation', reject(aborted));
  await check('Connect: Canceled', 'cancellation', reject(new ConnectError('', Code.Canceled)));
  const timedOut = ConnectError.from(
    new DOMException('The operation was aborted due to timeout', 'TimeoutError'),
  );
  await check('Connect: AbortSignal.timeout', 'timeout', reject(timedOut));
  await check('RpcException: a 404', 'answer', reject(new RpcException({ statusCode: 404 })));
  await check('RpcException: text', 'failure', reject(new RpcException(TYPED)));
}
