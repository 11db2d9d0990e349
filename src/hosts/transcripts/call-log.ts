import type { Outcome } from '../../core/calls.ts';
import { asObject, type JsonObject } from '../../core/json.ts';
import type { LoggedCall, TranscriptSource } from './events.ts';
import { amountOf, stringOf, stringsOf, timeOf } from './fields.ts';
import { type LineOutcome, newSource, visitLines, visitRecord } from './records.ts';

const OUTCOMES: readonly Outcome[] = ['ok', 'error', 'denied', 'unknown'];

function loggedCall(record: JsonObject): LoggedCall | undefined {
  const [at, tool] = [timeOf(record.ts), stringOf(record.tool)];
  const outcome = OUTCOMES.find((known) => known === stringOf(record.outcome)?.toLowerCase());
  if (at === undefined || tool === undefined || outcome === undefined) return undefined;
  const resultBytes = amountOf(record.resultBytes);
  return {
    at,
    tool,
    outcome,
    caller: stringOf(record.caller) ?? 'local',
    role: stringOf(record.role),
    via: stringOf(record.via) ?? 'mcp',
    fault: record.rule === 'arguments' || record.rule === 'unknown-tool' ? record.rule : undefined,
    resultBytes,
    shownBytes: amountOf(record.shownBytes ?? resultBytes),
    // Only a program's id is ever looked up, and a long log has millions.
    id: tool === 'run_code' ? stringOf(record.id) : undefined,
    parent: stringOf(record.parent),
    toolUseId: stringOf(record.toolUseId),
    search:
      tool === 'search_tools'
        ? { query: stringOf(asObject(record.args).query) ?? '', found: stringsOf(record.found) }
        : undefined,
  };
}

/** The calls of the gateway's log from a time on. Throws `bad-input` for a file that cannot be read. */
export async function readLoggedCalls(
  log: { files: readonly string[] } | { lines: AsyncIterable<string> },
  since: number,
): Promise<{ calls: LoggedCall[]; source: TranscriptSource }> {
  const [calls, source]: [LoggedCall[], TranscriptSource] = [[], newSource('log')];
  const visit = (record: JsonObject): LineOutcome => {
    const call = loggedCall(record);
    if (call && call.at >= since) calls.push(call);
    return call ? 'read' : 'skipped';
  };
  if ('files' in log) for (const path of log.files) visitLines(path, source, visit);
  else for await (const line of log.lines) visitRecord(line, source, visit);
  return { calls, source };
}
