import { appendFile, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { isObject, tryParseJson } from '../../core/json.ts';
import { maskedJsonText } from '../../core/secrets.ts';
import { type Tool, type ToolResult, textOf } from '../../core/tools.ts';
import type { Warn } from '../options.ts';

/** One reply of a model, as a line of turn records needs it. */
export interface TurnTaken {
  model?: string;
  /** The provider's own object, as it came. */
  usage?: unknown;
  calls?: readonly { name: string; args?: unknown; result?: ToolResult }[];
}

export interface TurnFile {
  turns: string;
  session: string;
  task?: string;
}

/** A file that cannot be written costs a warning, never the turn. */
export function turnWriter({ turns, session, task }: TurnFile, tools: readonly Tool[], warn: Warn) {
  const ids = new Map(tools.map(({ id, wireName }) => [wireName, id]));
  function idOf(name: string, given: unknown): string {
    const args = typeof given === 'string' ? tryParseJson(given) : given;
    const inner = /^call_(?:readonly_)?tool$/.test(name) && isObject(args) ? String(args.name) : name;
    return ids.get(inner) ?? inner;
  }
  return async ({ model, usage, calls = [] }: TurnTaken): Promise<void> => {
    if (!usage) return warn('no turn record was written: give the adapter the whole reply, with its `usage`');
    const made = calls.map(({ name, args, result }) => ({
      tool: idOf(name, args),
      ...(result && { outcome: result.isError ? 'error' : 'ok', resultBytes: Buffer.byteLength(textOf(result)) }),
    }));
    const line = maskedJsonText({ ts: new Date().toISOString(), session, model, usage, task, calls: made });
    await mkdir(dirname(turns), { recursive: true })
      .then(() => appendFile(turns, `${line}\n`))
      .catch((error) => warn(`no turn record was written: ${messageOf(error)}`));
  };
}
