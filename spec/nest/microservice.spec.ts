import type { AddressInfo, Server } from 'node:net';
import { Controller } from '@nestjs/common';
import { ClientProxyFactory, MessagePattern, Transport } from '@nestjs/microservices';
import { BrokenCircuitError, CircuitBroken } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { firstValueFrom } from 'rxjs';
import { rejection } from '../support/rejection';
import { closeLater, compile, logged } from './support/apps';

@Controller()
class Quotes {
  @CircuitBroken()
  @MessagePattern('quote')
  async quote() {
    throw new Error('down');
  }
}

describe('a refusal in a microservice', () => {
  it("gets the transport's own handling", async () => {
    const host = '127.0.0.1';
    const testing = await compile({
      imports: [CircuitBreakerModule.forRoot({ circuit: { threshold: 1 } })],
      controllers: [Quotes],
    });
    const service = closeLater(
      testing.createNestMicroservice({ transport: Transport.TCP, options: { host, port: 0 } }),
    );
    await service.listen();
    const { port } = service.unwrap<Server>().address() as AddressInfo;
    const client = closeLater(
      ClientProxyFactory.create({ transport: Transport.TCP, options: { host, port } }),
    );
    const send = () => rejection(firstValueFrom(client.send('quote', {})));
    await send();

    expect(await send()).toEqual({ status: 'error', message: 'Internal server error' });
    expect(logged.at(-1)).toEqual({
      level: 'error',
      context: 'RpcExceptionsHandler',
      message: expect.any(BrokenCircuitError),
    });
  });
});
