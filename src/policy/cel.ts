import type { CelInput, CelValue } from '@bufbuild/cel';
import { messageOf } from '../core/errors.ts';
import { ExactNumber, isObject, type Json } from '../core/json.ts';
import { IN_SCOPES, ownFunctions } from './cel-functions.ts';
import { firstMistake, wordFailure, wordSyntaxError } from './cel-mistakes.ts';
import { type Expr, type Library, nodesOf, pathOf } from './cel-tree.ts';

/** What an expression reads, by name. A `Date` is a timestamp. */
export type Bindings = Readonly<Record<string, Json | Date | undefined>>;
export type Evaluated = { value: Json } | { error: string };
export type Expression = (bindings: Bindings) => Evaluated;

export interface Cel {
  /** `variables` are the names that it may read. Gives the reason where it does not parse or names something unknown. */
  compile(source: string, variables: readonly string[]): Expression | { error: string };
}

function toCel(value: Json): CelInput {
  if (value instanceof ExactNumber) {
    const whole = /^-?\d+$/.test(value.digits) ? BigInt(value.digits) : undefined;
    return whole ?? Number(value.digits);
  }
  if (Array.isArray(value)) return value.map(toCel);
  if (!isObject(value)) return value;
  return new Map(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, toCel(item)] as const])),
  );
}

function toJson(cel: Library, value: CelValue): Json {
  if (cel.isCelUint(value)) return toJson(cel, value.value);
  if (typeof value === 'bigint')
    return Number.isSafeInteger(Number(value)) ? Number(value) : new ExactNumber(String(value));
  if (cel.isCelList(value)) return [...value].map((item) => toJson(cel, item));
  if (cel.isCelMap(value)) {
    return Object.fromEntries([...value].map(([key, item]) => [String(toJson(cel, key)), toJson(cel, item)]));
  }
  if (value === null || typeof value !== 'object') return value;
  throw new Error(`it gives a ${cel.celType(value)}; convert that with string()`);
}

/** Turns calls that the library would not take into ones that it does. */
function adapt(root: Expr | undefined): void {
  for (const [{ exprKind }] of nodesOf(root)) {
    if (exprKind.case !== 'callExpr') continue;
    const call = exprKind.value;
    if (call.function === '@in' && pathOf(call.args[1]) === 'caller.scopes') call.function = IN_SCOPES;
    // CEL also has matches(text, pattern), and the library only the method.
    if (call.function === 'matches' && !call.target) call.target = call.args.shift();
  }
}

/** Loading takes over 100 ms, so do it only for a config that has an expression. */
export async function loadCel(): Promise<Cel> {
  const [cel, { strings }] = await Promise.all([import('@bufbuild/cel'), import('@bufbuild/cel/ext')]);
  const env = cel.celEnv({ funcs: [...strings, ...ownFunctions(cel)] });
  const isFunction = (name: string) => !/^[a-z]\w*$/i.test(name) || env.funcs.find(name) !== undefined;
  const timestampOf = cel.plan(env, cel.parse('timestamp(text)'));

  function input(value: Json | Date): CelInput {
    if (!(value instanceof Date)) return toCel(value);
    const timestamp = timestampOf({ text: value.toISOString() });
    if (cel.isCelError(timestamp)) throw timestamp;
    return timestamp;
  }

  function evaluator(parsed: ReturnType<Library['parse']>, read: readonly string[]): Expression {
    const evaluate = cel.plan(env, parsed);
    return (bindings) => {
      try {
        const result = evaluate(Object.fromEntries(read.map((name) => [name, input(bindings[name] ?? null)])));
        return cel.isCelError(result) ? { error: wordFailure(result.message) } : { value: toJson(cel, result) };
      } catch (error) {
        return { error: messageOf(error) };
      }
    };
  }

  function failureOf(source: string): string | undefined {
    const result = cel.plan(env, cel.parse(source))();
    return cel.isCelError(result) ? result.message : undefined;
  }

  return {
    compile(source, variables) {
      try {
        // The parser wants a line end after a comment.
        const parsed = cel.parse(`${source}\n`);
        const mistake = firstMistake(parsed.expr, { variables, isFunction, failureOf });
        if (mistake) return { error: mistake };
        adapt(parsed.expr);
        return evaluator(
          parsed,
          variables.filter((name) => source.includes(name)),
        );
      } catch (error) {
        return { error: wordSyntaxError(messageOf(error), source) };
      }
    },
  };
}

/** Evaluates an expression that must give true or false. */
export function holds(expression: Expression, bindings: Bindings): boolean | { error: string } {
  const result = expression(bindings);
  if ('error' in result) return result;
  return typeof result.value === 'boolean' ? result.value : { error: 'it gives neither true nor false' };
}
