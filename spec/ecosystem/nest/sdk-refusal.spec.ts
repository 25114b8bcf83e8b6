import { Controller, Get } from '@nestjs/common';
import { defaultRegistry, ManualClock, ResilientFetchClient } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import OpenAI from 'openai';
import { PLATFORMS, serve } from '../../nest/support/apps';
import { TestServer } from '../../support/test-server';

it.each(PLATFORMS)('on %s, a refusal is found where an SDK wrapped it', async (platform) => {
  const upstream = await TestServer.start();
  @Controller()
  class Models {
    constructor(readonly client: ResilientFetchClient) {}

    @Get('models')
    async list() {
      const options = { baseURL: upstream.url, apiKey: 'test', maxRetries: 0 };
      return await new OpenAI({ ...options, fetch: this.client.native }).models.list();
    }
  }
  const { get } = await serve(platform, {
    imports: [CircuitBreakerModule.forRoot({ retry: 0, circuit: { clock: new ManualClock() } })],
    controllers: [Models],
  });
  defaultRegistry.circuit(upstream.url).open(30_000);

  const { status, headers, body } = await get('/models');

  expect([status, headers.get('retry-after')]).toEqual([503, '30']);
  expect(body.message).toBe('Circuit breaker is open');
});
