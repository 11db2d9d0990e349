// Messages as a model's API takes them: Anthropic's, OpenAI's two, Gemini's, the AI SDK's, and pi's, which are much alike.
import { asObject, asObjects, isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import { type Call, type Entry, setResult } from './conversation.ts';
import { stringOf, textsOf, wordOf } from './fields.ts';
import { parseRecord } from './records.ts';

const CALL = /^(?:(?:mcp_|server_)?tool_use|tool-call|toolCall|function|(?:function|custom_tool|mcp)_call)$/;
const RESULT = /tool[_-]result$|_call_output$/;
const TEXT = /^(?:(?:input_|output_)?text)$/;
const ATTACHMENT = /^(?:(?:input_)?(?:image|file|audio)(?:_url)?|document)$/;

function callOf(block: JsonObject): Call {
  const { name, toolName, input, args, arguments: written } = asObject(block.function ?? block.functionCall ?? block);
  const given = input ?? args ?? written;
  const read = typeof given === 'string' ? (parseRecord(given) ?? { input: given }) : asObject(given);
  const tool = wordOf(name ?? toolName);
  const inner = /^call_(?:readonly_)?tool$/.test(tool) ? stringOf(read.name) : undefined;
  return { kind: 'call', tool: inner ?? tool, args: inner ? asObject(read.arguments) : read, outcome: 'unknown' };
}

function readResult(call: Call | undefined, block: JsonObject): void {
  const { content, output, response, is_error, isError } = asObject(block.functionResponse ?? block);
  // The AI SDK says what kind its output is.
  const { type, value = content ?? output ?? response } = asObject(output);
  const isBlocks = Array.isArray(value) && value.every((item) => isObject(item) && 'type' in item);
  const texts = typeof value === 'string' || isBlocks ? textsOf(value) : [stringifyJson(value ?? null)];
  if (call) setResult(call, texts, is_error === true || isError === true || /^error|denied$/.test(wordOf(type)));
}

/** Gives a reader of one message after another. It keeps the calls, since a later message holds their results. */
export function messageReader(): (message: JsonObject) => Entry[] {
  const calls = new Map<string, Call>();
  const idOf = (block: JsonObject) => {
    const { id, name } = asObject(block.functionCall ?? block.functionResponse);
    return wordOf(
      block.tool_use_id ?? block.tool_call_id ?? block.toolCallId ?? block.call_id ?? block.id ?? id ?? name,
    );
  };

  return (message) => {
    const { role, content = message.parts, tool_calls } = message;
    if (role === 'system' || role === 'developer') return [];
    const isBlockItself = role === undefined ? content === undefined : message.tool_call_id || message.toolCallId;
    const own = typeof content === 'string' ? [{ type: 'text', text: content }] : asObjects(content);
    const blocks: JsonObject[] = isBlockItself
      ? [{ type: 'tool_result', ...message }]
      : [...own, ...asObjects(tool_calls)];
    const entries: Entry[] = [];
    const texts: string[] = [];
    let attachments = 0;
    for (const block of blocks) {
      const type = stringOf(block.type) ?? '';
      if (CALL.test(type) || block.functionCall) {
        const call = callOf(block);
        calls.set(idOf(block), call);
        entries.push(call);
      } else if (RESULT.test(type) || block.functionResponse) readResult(calls.get(idOf(block)), block);
      else if (ATTACHMENT.test(type) || block.inlineData) attachments++;
      else if ((TEXT.test(type) || type === '') && !block.thought) texts.push(stringOf(block.text) ?? '');
    }
    const text = texts.join('\n').trim();
    if (role === 'user') return text || attachments > 0 ? [{ kind: 'person', text, attachments }] : [];
    return text && (role === 'assistant' || role === 'model') ? [{ kind: 'answer', text }, ...entries] : entries;
  };
}
