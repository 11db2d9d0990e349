import { metrics, propagation, trace } from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, test } from 'vitest';
import { internalsOf } from '../../src/api/tare.ts';
import { project } from './setup.js';

const TRACE = '0af7651916cd43dd8448eb211c80319c';

test("each call is a span of the host's trace and a measurement, and neither holds its arguments", async () => {
  const spans = new InMemorySpanExporter();
  const reader = new MetricReader();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }));
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());

  const tare = await project().open();
  const { gateway, caller } = internalsOf(tare);
  const meta = { traceparent: `00-${TRACE}-b7ad6b7169203331-01` };
  await gateway.invoke({ caller, name: 'p.echo', args: { text: 'private words', times: 9000 }, via: 'mcp' }, { meta });
  await gateway.invoke({ caller, name: 'made.up', via: 'mcp' }, { meta });

  const finished = spans.getFinishedSpans();
  expect(finished.map((span) => [span.name, span.attributes['tare.outcome'], span.spanContext().traceId])).toEqual([
    ['tools/call p.echo', 'ok', TRACE],
    ['tools/call unknown', 'denied', TRACE],
  ]);
  expect(JSON.stringify(finished.map(({ attributes }) => attributes))).not.toContain('private');
  const [{ metrics: measured }] = (await reader.collect()).resourceMetrics.scopeMetrics;
  expect(measured.map(({ descriptor, dataPoints }) => [descriptor.name, dataPoints.length])).toEqual([
    ['tare.call.duration', 2],
    ['tare.result.withheld', 1],
  ]);
});
