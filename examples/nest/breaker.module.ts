import { Controller, Get, Inject, Module } from '@nestjs/common';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { defaultRegistry } from 'ofetch-breaker';
import { CircuitBreakerModule, CircuitHealthIndicator } from 'ofetch-breaker/nest';
import { CircuitMetrics } from 'ofetch-breaker/otel';

@Controller('health')
class HealthController {
  @Inject() private readonly health!: HealthCheckService;
  @Inject() private readonly circuits!: CircuitHealthIndicator;

  @Get()
  check() {
    return this.health.check([() => this.circuits.check('upstreams', { critical: ['inventory'] })]);
  }
}

@Module({
  imports: [CircuitBreakerModule.forRoot(), TerminusModule],
  controllers: [HealthController],
  providers: [{ provide: CircuitMetrics, useFactory: () => new CircuitMetrics(defaultRegistry) }],
})
export class BreakerModule {}
