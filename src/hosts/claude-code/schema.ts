import { schemaFaults } from '../../catalog/schema/repair.ts';
import { eachSchema } from '../../catalog/schema/walk.ts';
import { asObject, asTexts, isObject, type JsonObject } from '../../core/json.ts';
import type { ToolDefinition } from '../../core/tools.ts';

/** The API takes no union at the top of a schema. The branches' properties are merged, and the choice is put in words. */
export function sentTool({ description = '', inputSchema }: ToolDefinition): {
  description: string;
  inputSchema: JsonObject;
} {
  const { anyOf, oneOf, allOf, required = [], $defs, definitions, $schema, additionalProperties = true } = inputSchema;
  const branches = [anyOf, oneOf, allOf].flat().filter(isObject);
  if (branches.length === 0) return { description, inputSchema };
  const properties = Object.assign(
    {},
    ...[inputSchema, ...branches].map((branch) => asObject(branch.properties)).reverse(),
  );
  const choices = branches.map((branch) => `(${asTexts(branch.required).join(', ')})`).join(' or ');
  return {
    description: `Input constraint: Provide parameters for at least one of: ${choices}.\n\n${description}`,
    inputSchema: { type: 'object', properties, required, $defs, definitions, $schema, additionalProperties },
  };
}

/** Why it would skip a tool: the API takes only JSON Schema 2020-12, and only plain names for parameters. */
export function rejection(schema: JsonObject): { reason: string; faulty: true } | undefined {
  const faults = schemaFaults(schema).filter((fault) => !fault.startsWith('$ref'));
  eachSchema(schema, ({ items, exclusiveMinimum, exclusiveMaximum }) => {
    const olderDraft =
      Array.isArray(items) || typeof exclusiveMinimum === 'boolean' || typeof exclusiveMaximum === 'boolean';
    if (olderDraft) faults.push('it has a keyword in the form of an older draft');
  });
  const name = Object.keys(asObject(schema.properties)).find((key) => !/^[\w.-]{1,64}$/.test(key));
  const fault = name === undefined ? faults[0] : `a parameter is named "${name.slice(0, 80)}"`;
  return fault === undefined
    ? undefined
    : { reason: `the model's API would reject its schema: ${fault}`, faulty: true };
}
