// Zod 3, Zod Mini and Zod before 4.2 validate as Standard Schemas, but do not write their own JSON Schema.
import type { ZodSchema } from 'zod/v3';
import { type $ZodType, toJSONSchema } from 'zod/v4/core';
import { zodToJsonSchema } from 'zod-to-json-schema';
import { isObject, type JsonObject } from '../../core/json.ts';

const isZod4 = (schema: object): schema is $ZodType => '_zod' in schema;
const isZod3 = (schema: object): schema is ZodSchema => '_def' in schema;

export function jsonSchemaOfZod(schema: object): JsonObject | undefined {
  const json: unknown = isZod4(schema)
    ? toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })
    : isZod3(schema) && zodToJsonSchema(schema, { pipeStrategy: 'input', removeAdditionalStrategy: 'strict' });
  return isObject(json) ? json : undefined;
}
