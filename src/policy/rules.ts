import type { KeyPath } from '../config/issues.ts';
import type { Config } from '../config/load.ts';
import { toolEntries } from '../config/lookup.ts';
import type { ToolSettings } from '../config/sections/tools.ts';
import type { Refusal } from '../core/calls.ts';
import { TareError } from '../core/errors.ts';
import { hashJson, type Json, type JsonObject } from '../core/json.ts';
import type { Caller, ToolId } from '../core/tools.ts';
import { type Bindings, type Cel, type Expression, holds, loadCel } from './cel.ts';

/** What a rule may read about one call. */
export interface Facts {
  args: JsonObject;
  caller: Caller;
  now: Date;
  /** The run that the call belongs to, with what its earlier steps saw. */
  run?: JsonObject;
}

/** A key that only one call may take. */
export interface OnceKey {
  key: string;
  /** What it is made from, in words. */
  per: string;
  withinMs?: number;
}

export type RuleDecision =
  | { refusal: Refusal }
  /** `ask` is the reason why a person must approve, where one must. */
  | { refusal?: undefined; ask?: string; once: readonly OnceKey[] };

export type Command = readonly string[];

export interface ToolRules {
  before: readonly Command[];
  after: readonly Command[];
  /** Whether it has a `require`, `once` or `ask`. */
  judged: boolean;
  judge(facts: Facts): RuleDecision;
}

export type Rules = (tool: ToolId) => ToolRules;

const VARIABLES = ['args', 'caller', 'now', 'run', 'tool'];

export const callerJson = ({ id, role, scopes }: Caller): JsonObject => ({
  id,
  role: role ?? null,
  scopes: scopes === 'all' ? 'all' : [...scopes].sort(),
});

function sourcesIn({ require = [], once, ask }: ToolSettings): [keys: KeyPath, source: string][] {
  return [
    ...require.map((source, i): [KeyPath, string] => [['require', i], source]),
    ...(once?.per ?? []).map((source, i): [KeyPath, string] => [['once', 'per', i], source]),
    ...(typeof ask === 'string' ? [[['ask'], ask] satisfies [KeyPath, string]] : []),
  ];
}

async function compileAll(config: Config): Promise<Map<string, Expression>> {
  const expressions = new Map<string, Expression>();
  let cel: Cel | undefined;
  for (const [key, settings] of config.tools) {
    for (const [keys, source] of sourcesIn(settings)) {
      cel ??= await loadCel();
      const compiled = cel.compile(source, VARIABLES);
      if ('error' in compiled) {
        const reason = `the \`${String(keys[0])}\` rule of ${key} is not valid CEL: ${compiled.error}`;
        throw new TareError('bad-config', reason, config.placeOf(['tools', key, ...keys]));
      }
      expressions.set(source, compiled);
    }
  }
  return expressions;
}

const unevaluable = (tool: ToolId, rule: string, source: string, error: string): RuleDecision => ({
  refusal: {
    rule,
    reason: `${tool} was refused: its rule \`${rule}: ${source}\` could not be evaluated (${error}). Give what the rule reads, or tell the user.`,
  },
});

function judge(
  tool: ToolId,
  entries: [string, ToolSettings][],
  expression: (source: string) => Expression,
  { args, caller, now, run }: Facts,
): RuleDecision {
  const bindings: Bindings = { args, now, run, tool, caller: callerJson(caller) };
  const keys: OnceKey[] = [];
  let ask: string | undefined;
  for (const [entry, { require = [], once, ask: askIf }] of entries) {
    for (const source of require) {
      const held = holds(expression(source), bindings);
      if (typeof held === 'object') return unevaluable(tool, 'require', source, held.error);
      if (held) continue;
      const reason = `${tool} was refused by its rule \`require: ${source}\`. Call it only where that holds; otherwise tell the user.`;
      return { refusal: { rule: 'require', reason } };
    }
    const asked = typeof askIf === 'string' ? holds(expression(askIf), bindings) : askIf;
    if (typeof asked === 'object') return unevaluable(tool, 'ask', String(askIf), asked.error);
    if (asked) ask ??= `ask: ${askIf}`;
    if (!once) continue;
    const values: Json[] = [];
    for (const source of once.per ?? []) {
      const result = expression(source)(bindings);
      if ('error' in result) return unevaluable(tool, 'once', source, result.error);
      values.push(result.value);
    }
    const key = hashJson([tool, entry, once.per ? values : args]);
    keys.push({ key, per: once.per?.join(', ') ?? 'arguments', withinMs: once.within });
  }
  return { ask, once: keys };
}

/** Compiles every rule of a config. Rejects with `bad-config` and the line of one that does not parse. */
export async function compileRules(config: Config): Promise<Rules> {
  const expressions = await compileAll(config);
  const expression = (source: string): Expression =>
    expressions.get(source) ?? (() => ({ error: 'it was not compiled' }));
  return (tool) => {
    const entries = toolEntries(config, tool);
    const commands = (kind: 'before' | 'after') =>
      entries.flatMap(([, { [kind]: command }]) => (command ? [command] : []));
    return {
      before: commands('before'),
      after: commands('after'),
      judged: entries.some(([, { require, once, ask }]) => require || once || ask),
      judge: (facts) => judge(tool, entries, expression, facts),
    };
  };
}
