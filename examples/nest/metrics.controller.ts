import type { IncomingMessage, ServerResponse } from 'node:http';
import { Controller, Get, Req, Res } from '@nestjs/common';
import { metrics } from '@opentelemetry/api';
import { PrometheusExporter } from '@opentelemetry/exporter-prometheus';
import { MeterProvider } from '@opentelemetry/sdk-metrics';

const exporter = new PrometheusExporter({ preventServerStart: true });

/** OpenTelemetry's usual set-up. It must come before anything makes an instrument. */
export function startMetrics() {
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [exporter] }));
}

@Controller('metrics')
export class MetricsController {
  @Get()
  scrape(@Req() request: IncomingMessage, @Res() response: ServerResponse) {
    exporter.getMetricsRequestHandler(request, response);
  }
}
