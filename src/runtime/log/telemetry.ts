import type { LogEntry } from './call-log.ts';

/** Takes a finished call, and the W3C trace context that its request carried. */
export type Observer = (entry: LogEntry, carrier?: object) => void;

/** Where an OpenTelemetry SDK registers itself. Without one there is nobody to tell, and the API is not even loaded. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');
const SECONDS = [0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 30, 60];

/** A span and metrics for each call, for the user's own SDK. Neither holds arguments or results. */
export async function loadObserver(): Promise<Observer | undefined> {
  if (!(REGISTRY in globalThis)) return undefined;
  const { context, metrics, propagation, SpanKind, SpanStatusCode, trace } = await import('@opentelemetry/api');
  const [tracer, meter] = [trace.getTracer('tare'), metrics.getMeter('tare')];
  const duration = meter.createHistogram('tare.call.duration', {
    unit: 's',
    advice: { explicitBucketBoundaries: SECONDS },
  });
  const withheld = meter.createCounter('tare.result.withheld', { unit: 'By' });

  return ({ ts, ms, outcome, via, rule, resultBytes = 0, shownBytes = resultBytes, ...entry }, carrier = {}) => {
    // A name that a model made up must not become a series of its own.
    const tool = rule === 'unknown-tool' ? 'unknown' : entry.tool;
    const labels = {
      'gen_ai.tool.name': tool,
      'tare.outcome': outcome,
      'tare.via': via,
      ...(rule && { 'tare.rule': rule }),
    };
    duration.record(ms / 1000, labels);
    if (shownBytes < resultBytes) withheld.add(resultBytes - shownBytes, labels);
    const attributes = {
      ...labels,
      'mcp.method.name': 'tools/call',
      'tare.caller': entry.caller,
      'tare.call.id': entry.id,
    };
    const startTime = new Date(ts);
    const parent = propagation.extract(context.active(), carrier);
    const span = tracer.startSpan(`tools/call ${tool}`, { kind: SpanKind.SERVER, startTime, attributes }, parent);
    if (outcome !== 'ok') span.setStatus({ code: SpanStatusCode.ERROR, message: outcome });
    span.end(new Date(startTime.getTime() + ms));
  };
}
