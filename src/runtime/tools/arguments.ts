import type { Refusal } from '../../core/calls.ts';
import { isObject, type Json, type JsonObject, nestsDeeperThan, tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';

/** Arguments as an object, also where a model sent their JSON as a string. */
export function argumentsIn(given: Json | undefined): { args: JsonObject } | { refusal: Refusal } {
  const args = typeof given === 'string' ? tryParseJson(given.trim() || '{}') : (given ?? {});
  if (!isObject(args)) return { refusal: { rule: 'arguments', reason: 'The arguments must be one JSON object.' } };
  if (!nestsDeeperThan(args, LIMITS.nesting)) return { args };
  return {
    refusal: { rule: 'arguments', reason: `The arguments nest deeper than the limit of ${LIMITS.nesting} levels.` },
  };
}

/** A text argument of one of the gateway's own tools. Models send an empty text or null for "none", and numbers for cursors. */
export const optionalText = (value: Json | undefined): string | undefined =>
  typeof value === 'number' ? String(value) : typeof value === 'string' && value !== '' ? value : undefined;

export const needs = (tool: string, what: string): Refusal => ({ rule: 'arguments', reason: `${tool} needs ${what}.` });
