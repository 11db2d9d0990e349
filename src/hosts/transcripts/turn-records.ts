import { TareError } from '../../core/errors.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { atSpeed, splitSpeed } from '../../tokens/prices/speeds.ts';
import { sessionOf, visitBySession } from './by-session.ts';
import type { SeenCall, ThreadListener, TranscriptSource, Turn } from './events.ts';
import { amountOf, epochTimeOf, hostTool, newCall, promptEvent, stringOf } from './fields.ts';
import { type LineOutcome, newSource } from './records.ts';
import { type Counts, requestsOfUsage, tierOf } from './usage-objects.ts';

/** Stands where a host's id would, for a program's own loop. */
export const OWN_LOOP = 'turns';

const OUTCOMES = ['ok', 'error', 'denied'] as const;

/** A call is its tool's id, or an object with `tool`, and perhaps `outcome` and `resultBytes`. */
function callOf(written: Json, id: string): SeenCall[] {
  const { tool, name = tool, outcome, resultBytes } = isObject(written) ? written : asObject({ tool: written });
  if (typeof name !== 'string') return [];
  const [, server, own] = /^(.+?)(?:\.|__)(.+)$/.exec(name) ?? [];
  const call = newCall(id, server && own ? { server, tool: own } : hostTool(name), {});
  const word = stringOf(outcome)
    ?.normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z]/g, '');
  call.outcome = OUTCOMES.find((known) => known === word) ?? 'unknown';
  call.resultBytes = amountOf(resultBytes);
  call.opaque = resultBytes === undefined;
  return [call];
}

interface RecordFile {
  path: string;
  source: TranscriptSource;
  /** How many records were left out, for each reason. */
  faults: Map<string, number>;
}

function reportFaults({ source: { name, read, skipped }, faults }: RecordFile, warn: (message: string) => void): void {
  if (read === 0 && skipped > 0) {
    const [fault = "it must be JSON Lines, each line with `ts`, `session`, `model` and the provider's `usage`"] =
      faults.keys();
    throw new TareError('bad-input', `holds no turn record: ${fault}`, { path: name });
  }
  for (const [fault, records] of faults)
    warn(`${name}: ${fault}, so ${records} of its records ${records === 1 ? 'is' : 'are'} left out.`);
}

/** Streams files of turn records, whose lines may be in any order. A path in `copies` is read from its copy. */
export async function readTurnRecords(
  paths: readonly string[],
  listener: ThreadListener,
  { warn, copies }: { warn(message: string): void; copies?: ReadonlyMap<string, string> },
): Promise<TranscriptSource[]> {
  let open: { session: string; write: ReturnType<ThreadListener>; task?: string } | undefined;

  function readRecord(record: JsonObject, { source, faults }: RecordFile): LineOutcome {
    const at = epochTimeOf(record.ts);
    if (at === undefined || !isObject(record.usage)) return 'skipped';
    const requests = requestsOfUsage(record.usage);
    if ('fault' in requests) {
      faults.set(requests.fault, (faults.get(requests.fault) ?? 0) + 1);
      return 'skipped';
    }
    const session = sessionOf(record);
    if (open?.session !== session) {
      open?.write({ kind: 'end' });
      open = { session, write: listener({ host: OWN_LOOP, cutsAt: Number.POSITIVE_INFINITY, subagent: false }) };
    }
    const { write } = open;
    const task = stringOf(record.task);
    if (task && task !== open.task) write(Object.assign(promptEvent(at, [task]), { bytes: 0 }));
    open.task = task ?? open.task;
    const key = `${source.name} ${source.read}`;
    const named = splitSpeed(stringOf(record.model) ?? 'unknown');
    const { speed = named.speed, priceFactor } = tierOf(record.usage);
    const model = atSpeed(named.model, speed);
    const writeTurn = ({ tokens, thinking }: Counts, rest: Pick<Turn, 'model' | 'calls' | 'aside'>) =>
      write({ kind: 'turn', key, at, session, priceFactor, tokens, thinking, ...rest });
    for (const request of requests.before) {
      writeTurn(request, { model: request.model ?? model, calls: [], aside: true });
      if (request.compacts) write({ kind: 'compaction' });
    }
    const calls = [record.calls ?? []].flat().flatMap((call, i) => callOf(call, `${key} ${i}`));
    writeTurn(requests.answer, { model, calls });
    return 'read';
  }

  const files = paths.map((path) => ({ path: copies?.get(path) ?? path, source: newSource(path), faults: new Map() }));
  await visitBySession(files, readRecord);
  open?.write({ kind: 'end' });
  for (const file of files) reportFaults(file, warn);
  return files.map(({ source }) => source);
}
