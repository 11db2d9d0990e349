import { isObject, type Json, type JsonObject, nestsDeeperThan, tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Tool } from '../../core/tools.ts';
import { signatureWithin } from '../signature.ts';
import { decodeStrings, dropNulls } from './coerce.ts';
import { explain } from './explain.ts';
import { type Validator, validatorOf } from './validator.ts';

export type Checked = { args: JsonObject } | { problem: string };

const SIGNATURE_LENGTH = 2400;
const FAULTS_SHOWN = 10;
const validators = new WeakMap<JsonObject, Validator>();

function asObject(args: Json | undefined): JsonObject | undefined {
  const value = typeof args === 'string' ? tryParseJson(args.trim() || '{}') : args;
  if (value === null || args === undefined) return {};
  return isObject(value) ? value : undefined;
}

/** Valid arguments, mended where that is safe, or what is wrong with them. */
export function conform(schema: JsonObject, given: Json | undefined): { args: JsonObject } | { faults: string[] } {
  const args = asObject(given);
  if (!args) return { faults: ['the arguments must be one JSON object'] };
  if (nestsDeeperThan(args, LIMITS.nesting)) {
    return { faults: [`the arguments nest deeper than the limit of ${LIMITS.nesting} levels`] };
  }
  let validator = validators.get(schema);
  if (!validator) {
    validator = validatorOf(schema);
    validators.set(schema, validator);
  }
  if (validator(args).length === 0) return { args };
  const coerced = decodeStrings(args, schema);
  const errors = validator(coerced);
  if (errors.length === 0) return { args: coerced };
  const withoutNulls = dropNulls(coerced, schema);
  return validator(withoutNulls).length === 0 ? { args: withoutNulls } : { faults: explain(errors) };
}

/**
 * Validates a call's arguments against the schema as the server gave it. Valid ones come back as the same object.
 * A problem is a whole message for the model, and ends with the signature.
 */
export function checkArguments(tool: Tool, args: Json | undefined, { code = false } = {}): Checked {
  const checked = conform(tool.definition.inputSchema, args);
  return 'args' in checked ? checked : problemOf(tool, checked.faults, code);
}

function problemOf(tool: Tool, faults: readonly string[], code: boolean): Checked {
  const { text } = signatureWithin(tool, SIGNATURE_LENGTH, { code });
  return { problem: `${tool.id} was not called: ${faults.join('; ')}. Call it again like this:\n${text}` };
}

/** `checkArguments`, and then the schema of a program's own tool, which may say more than JSON Schema can. */
export async function validateArguments(tool: Tool, args: Json | undefined, { code = false } = {}): Promise<Checked> {
  const checked = checkArguments(tool, args, { code });
  if (!tool.checks || 'problem' in checked) return checked;
  const faults = await tool.checks.faultsOf(checked.args);
  return faults.length > 0 ? problemOf(tool, faults.slice(0, FAULTS_SHOWN), code) : checked;
}
