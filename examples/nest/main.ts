import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { BreakerModule } from './breaker.module';
import { MetricsController, startMetrics } from './metrics.controller';
import { OrdersController } from './orders.controller';
import { OrdersService } from './orders.service';
import { UpstreamsModule } from './upstreams.module';

@Module({
  imports: [BreakerModule, UpstreamsModule],
  controllers: [OrdersController, MetricsController],
  providers: [OrdersService],
})
class AppModule {}

async function main() {
  startMetrics();
  const app = await NestFactory.create(AppModule);
  await app.enableShutdownHooks().listen(process.env.PORT ?? 3000, '127.0.0.1');
  const url = await app.getUrl();

  console.log(`
The orders service is at ${url}

  curl -i ${url}/orders/1
  curl -X POST ${url}/upstreams/inventory/break   # then five 502s, and 503 with Retry-After
  curl -X POST ${url}/upstreams/shipping/break    # then the flat rate
  curl -X POST ${url}/upstreams/inventory/mend
  curl ${url}/health
  curl ${url}/metrics
`);
}

void main();
