import { isObject, type Json, nestsDeeperThan, stringifyJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import type { ToolDefinition } from '../core/tools.ts';
import type { Counter } from '../tokens/counter.ts';

/** MCP advises 128 characters. */
const LONGEST_NAME = 1024;

/** The fields of a definition that MCP gives a type, with that type. */
const OPTIONAL_FIELDS: Record<string, (value: Json) => boolean> = {
  title: (value) => typeof value === 'string',
  description: (value) => typeof value === 'string',
  outputSchema: isObject,
  annotations: isObject,
  icons: Array.isArray,
  _meta: isObject,
};

/**
 * One entry of a tools list. An optional field of the wrong type is left out and a missing schema takes any object;
 * all else stays as the server gave it. A problem is a whole clause that names the tool where it has a name.
 */
export function parseToolDefinition(value: Json): { tool: ToolDefinition } | { problem: string } {
  if (!isObject(value)) return { problem: 'a tool is not a JSON object' };
  const { name } = value;
  if (typeof name !== 'string' || name.trim() === '') return { problem: 'a tool has no name' };
  const called = `tool ${JSON.stringify(name.slice(0, 80))}`;
  if (name.length > LONGEST_NAME) return { problem: `${called} has a name of over ${LONGEST_NAME} characters` };
  const inputSchema = value.inputSchema === true ? {} : (value.inputSchema ?? { type: 'object' });
  if (!isObject(inputSchema)) return { problem: `${called} has an inputSchema that is not a JSON object` };
  if (nestsDeeperThan(value, LIMITS.nesting)) {
    return { problem: `${called} nests deeper than the limit of ${LIMITS.nesting} levels` };
  }
  const tool: ToolDefinition = { ...value, name, inputSchema };
  for (const [field, hasItsType] of Object.entries(OPTIONAL_FIELDS)) {
    const given = tool[field];
    if (given !== undefined && !hasItsType(given)) delete tool[field];
  }
  return { tool };
}

/** The part of a definition that hosts send to a model. */
export const modelText = ({ name, description, inputSchema }: ToolDefinition): string =>
  stringifyJson({ name, description, inputSchema });

export const definitionTokens = (definition: ToolDefinition, counter: Counter): number =>
  counter.count(modelText(definition));
