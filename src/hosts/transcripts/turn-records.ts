import { statSync } from 'node:fs';
import { TareError } from '../../core/errors.ts';
import { isFile } from '../../core/files.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { atSpeed, splitSpeed } from '../../tokens/prices/speeds.ts';
import type { SeenCall, ThreadListener, TranscriptSource, Turn } from './events.ts';
import { amountOf, epochTimeOf, hostTool, newCall, promptEvent, stringOf } from './fields.ts';
import { type LineOutcome, newSource, visitLines } from './records.ts';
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

/** In a smaller file, all sessions can stay open to its end. */
const SMALL_FILE_BYTES = 2_000_000;

const sessionOf = (record: JsonObject) => String(record.session ?? 'unnamed');

/** The number of each session's last record, so that what is held for it can go there. */
function lastRecords(path: string): Set<number> {
  const last = new Map<string, number>();
  let number = 0;
  if (isFile(path) && statSync(path).size > SMALL_FILE_BYTES) {
    visitLines(path, newSource(path), (record) => {
      last.set(sessionOf(record), ++number);
      return 'read';
    });
  }
  return new Set(last.values());
}

/** Streams a file of turn records, in which the lines of several sessions may be mixed. `file` has its content. */
export function readTurnRecords(
  path: string,
  listener: ThreadListener,
  warn: (message: string) => void,
  file = path,
): TranscriptSource {
  const source = newSource(path);
  const sessions = new Map<string, { write: ReturnType<ThreadListener>; task?: string }>();
  /** How many records were left out, for each reason. */
  const faults = new Map<string, number>();

  function readRecord(record: JsonObject): LineOutcome {
    const at = epochTimeOf(record.ts);
    if (at === undefined || !isObject(record.usage)) return 'skipped';
    const requests = requestsOfUsage(record.usage);
    if ('fault' in requests) {
      faults.set(requests.fault, (faults.get(requests.fault) ?? 0) + 1);
      return 'skipped';
    }
    const session = sessionOf(record);
    const open = sessions.get(session) ?? {
      write: listener({ host: OWN_LOOP, cutsAt: Number.POSITIVE_INFINITY, subagent: false }),
    };
    sessions.set(session, open);
    const task = stringOf(record.task);
    if (task && task !== open.task) open.write(Object.assign(promptEvent(at, [task]), { bytes: 0 }));
    open.task = task ?? open.task;
    const key = `${path} ${source.read}`;
    const named = splitSpeed(stringOf(record.model) ?? 'unknown');
    const { speed = named.speed, priceFactor } = tierOf(record.usage);
    const model = atSpeed(named.model, speed);
    const writeTurn = ({ tokens, thinking }: Counts, rest: Pick<Turn, 'model' | 'calls' | 'aside'>) =>
      open.write({ kind: 'turn', key, at, session, priceFactor, tokens, thinking, ...rest });
    for (const request of requests.before) {
      writeTurn(request, { model: request.model ?? model, calls: [], aside: true });
      if (request.compacts) open.write({ kind: 'compaction' });
    }
    const calls = [record.calls ?? []].flat().flatMap((call, i) => callOf(call, `${key} ${i}`));
    writeTurn(requests.answer, { model, calls });
    return 'read';
  }

  const ends = lastRecords(file);
  let number = 0;
  visitLines(file, source, (record) => {
    const outcome = readRecord(record);
    if (ends.has(++number)) {
      sessions.get(sessionOf(record))?.write({ kind: 'end' });
      sessions.delete(sessionOf(record));
    }
    return outcome;
  });
  for (const { write } of sessions.values()) write({ kind: 'end' });
  if (source.read === 0 && source.skipped > 0) {
    const [fault = "it must be JSON Lines, each line with `ts`, `session`, `model` and the provider's `usage`"] =
      faults.keys();
    throw new TareError('bad-input', `holds no turn record: ${fault}`, { path });
  }
  for (const [fault, records] of faults)
    warn(`${path}: ${fault}, so ${records} of its records ${records === 1 ? 'is' : 'are'} left out.`);
  return source;
}
