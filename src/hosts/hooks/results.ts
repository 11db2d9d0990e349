import { isObject, type Json, stringifyJson } from '../../core/json.ts';
import { type ToolResult, textResult } from '../../core/tools.ts';

/** A tool's response as a host reports it: a whole MCP result, its content alone, a text, or a value of the host's own. */
export function resultOfResponse(response: Json | undefined): ToolResult {
  if (response === undefined || typeof response === 'string') return textResult(response ?? '');
  const whole = isObject(response) ? response : { content: response };
  const { content } = whole;
  const isContent = Array.isArray(content) && content.every((block) => isObject(block) && block.type);
  if (isContent) return { ...whole, content: content.filter(isObject) };
  const isError = isObject(response) && response.isError === true;
  return { ...textResult(stringifyJson(response)), structuredContent: response, ...(isError && { isError }) };
}
