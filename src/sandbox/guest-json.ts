import { ExactNumber, type Json, parseJson } from '../core/json.ts';
import { BIGINT_MARK, withoutMarks } from './crossing.ts';

export const toGuest = (value: Json): string =>
  JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    const original = this[key];
    return original instanceof ExactNumber && /^-?\d+$/.test(original.digits) ? BIGINT_MARK + original.digits : item;
  });

export const fromGuest = (json: string): Json => parseJson(withoutMarks(json));
