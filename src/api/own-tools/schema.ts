// Reads the `inputSchema` of an own tool: JSON Schema, a Standard Schema, or the AI SDK's wrapper around either.
import { messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';

export type Parsed = { value: unknown } | { faults: string[] };

export interface InputSchema {
  /** What the model is shown. Undefined where the schema's library cannot say. */
  json: JsonObject | undefined;
  /** The schema's own validation, with its defaults and transforms. */
  parse(args: JsonObject): Promise<Parsed>;
}

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

interface Standard {
  '~standard': {
    vendor: string;
    validate(value: unknown): Promise<{ value?: unknown; issues?: readonly Issue[] }>;
    jsonSchema?: { input(options: object): JsonObject };
  };
}

interface AiSdkSchema {
  jsonSchema: JsonObject | PromiseLike<JsonObject>;
  validate?(value: unknown): Promise<{ success: boolean; value?: unknown; error?: unknown }>;
}

/** ArkType's schemas are functions. */
const has = (value: unknown, key: PropertyKey) => Object(value) === value && key in Object(value);
const isStandard = (schema: unknown): schema is Standard => has(schema, '~standard');
const isAiSdkSchema = (schema: unknown): schema is AiSdkSchema => has(schema, Symbol.for('vercel.ai.schema'));

async function jsonSchemaOf(schema: Standard): Promise<JsonObject | undefined> {
  const { vendor, jsonSchema } = schema['~standard'];
  if (jsonSchema) {
    // Zod would throw for a type that JSON lacks, such as a date that is made from a string.
    const libraryOptions = vendor === 'zod' ? { unrepresentable: 'any' } : undefined;
    return jsonSchema.input({ target: 'draft-2020-12', libraryOptions });
  }
  return vendor === 'zod' ? (await import('./older-zod.ts')).jsonSchemaOfZod(schema) : undefined;
}

function describeIssue({ message, path = [] }: Issue): string {
  const keys = Array.from(path, (part) => String(typeof part === 'object' ? part.key : part));
  return keys.length > 0 ? `${keys.join('.')}: ${message}` : message;
}

/** `shown` replaces the JSON Schema that a Standard Schema would give. Throws for what is no schema. */
export async function readInputSchema(schema: unknown, shown?: JsonObject): Promise<InputSchema> {
  if (isStandard(schema)) {
    return {
      json: shown ?? (await jsonSchemaOf(schema)),
      async parse(args) {
        const { value, issues } = await schema['~standard'].validate(args);
        return issues ? { faults: Array.from(issues, describeIssue) } : { value };
      },
    };
  }
  if (isAiSdkSchema(schema)) {
    return {
      json: await schema.jsonSchema,
      async parse(args) {
        const { success, value, error } = (await schema.validate?.(args)) ?? { success: true, value: args };
        return success ? { value } : { faults: [messageOf(error)] };
      },
    };
  }
  // The AI SDK's lazySchema.
  if (typeof schema === 'function') return readInputSchema(schema(), shown);
  // Any other library's schema would pass for a JSON Schema that allows everything.
  if (!isObject(schema) || Object.values(schema).some((value) => typeof value === 'function'))
    throw new Error('it is neither JSON Schema nor a Standard Schema');
  if (Object.values(schema).some(isStandard))
    throw new Error('it is an object of schemas. Make it one schema, as z.object() does');
  return { json: schema, parse: async (value) => ({ value }) };
}
