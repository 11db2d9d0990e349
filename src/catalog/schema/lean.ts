import { isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import type { ToolDefinition } from '../../core/tools.ts';
import { hoistRepeats } from './hoist.ts';
import { minify } from './minify.ts';

/** Unlike the schema that a host is given, it is never loosened to suit an API. */
function leanSchema(schema: JsonObject, toolName?: string): JsonObject {
  const small = hoistRepeats(minify(schema, toolName));
  // Some APIs want `properties` at the root, even where there are none.
  const lean = isObject(schema.properties) && !small.properties ? { ...small, properties: {} } : small;
  return stringifyJson(lean).length < stringifyJson(schema).length ? lean : schema;
}

/** A tool that takes the same values and says the same, in its smallest form. */
export const leanTool = (tool: ToolDefinition): ToolDefinition => ({
  ...tool,
  inputSchema: leanSchema(tool.inputSchema, tool.name),
  ...(tool.outputSchema && { outputSchema: leanSchema(tool.outputSchema) }),
});
