import {
  Controller,
  HttpCode,
  Module,
  Param,
  ParseEnumPipe,
  Post,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { Upstream } from './upstream';

export class Upstreams implements OnApplicationShutdown {
  readonly inventory = new Upstream({ inStock: 12 });
  readonly shipping = new Upstream({ carrier: 'express', price: 4.5 });

  async start() {
    await Promise.all([this.inventory.start(), this.shipping.start()]);
    return this;
  }

  onApplicationShutdown() {
    this.inventory.stop();
    this.shipping.stop();
  }
}

@Controller('upstreams')
class UpstreamsController {
  constructor(private readonly upstreams: Upstreams) {}

  @Post(':name/:action')
  @HttpCode(200)
  set(
    @Param('name', new ParseEnumPipe(['inventory', 'shipping'])) name: 'inventory' | 'shipping',
    @Param('action', new ParseEnumPipe(['break', 'mend'])) action: 'break' | 'mend',
  ) {
    const upstream = this.upstreams[name];
    upstream.broken = action === 'break';
    return { name, broken: upstream.broken, requests: upstream.requests };
  }
}

/** The two upstreams, and the route that breaks or mends one. */
@Module({
  controllers: [UpstreamsController],
  providers: [{ provide: Upstreams, useFactory: () => new Upstreams().start() }],
  exports: [Upstreams],
})
export class UpstreamsModule {}
