// Seen on Gemini CLI 0.72.0.
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { textOf, textResult } from '../../core/tools.ts';
import type { HookAnswer } from '../../runtime/hooks/events.ts';
import { type HookDialect, inPowerShell } from '../hooks/dialect.ts';
import { geminiCliFreshStart } from './fresh-start.ts';

const READS = new Set([
  'read_file',
  'read_many_files',
  'list_directory',
  'glob',
  'grep_search',
  'web_fetch',
  'google_web_search',
  'activate_skill',
]);
const SHARED_NAMES: Record<string, string> = {
  BeforeAgent: 'UserPromptSubmit',
  BeforeTool: 'PreToolUse',
  AfterTool: 'PostToolUse',
};

const messagesOf = ({ llm_request: request }: JsonObject) =>
  [isObject(request) && request.messages].flat().filter(isObject);

const textIn = (content: Json | undefined): string =>
  [content]
    .flat()
    .flatMap((part) => (isObject(part) ? (part.text ?? []) : (part ?? [])))
    .join('\n');

function sharedEvent(event: JsonObject): JsonObject {
  const { hook_event_name: name, mcp_context: mcp, tool_response: response } = event;
  // No event follows a compression. Its summary shows in each later request, which alone can be added to.
  if (name === 'BeforeModel') {
    const isCompressed = messagesOf(event).some(({ content }) => textIn(content).includes('<state_snapshot>'));
    return isCompressed ? { ...event, hook_event_name: 'SessionStart', source: 'compact' } : event;
  }
  const { llmContent, error } = asObject(response);
  return {
    ...event,
    hook_event_name: SHARED_NAMES[String(name)] ?? name,
    tool_name: isObject(mcp) ? `mcp__${mcp.server_name}__${mcp.tool_name}` : event.tool_name,
    tool_response: { ...textResult(textIn(llmContent)), ...(error ? { isError: true, success: false } : {}) },
  };
}

function ownAnswer(event: JsonObject, { deny, context, args, result, warning }: HookAnswer): JsonObject {
  const { hook_event_name: hookEventName } = event;
  // Only a denial takes a result's place, and it drops what else was added.
  const reason = deny ?? (result && [textOf(result), context].filter(Boolean).join('\n\n'));
  if (reason !== undefined) return { decision: 'deny', reason: reason || '(no output)', systemMessage: warning };
  const added =
    hookEventName === 'BeforeModel'
      ? context && { llm_request: { messages: [...messagesOf(event), { role: 'user', content: context }] } }
      : (context || args) && { additionalContext: context, tool_input: args };
  return { systemMessage: warning, hookSpecificOutput: added ? { hookEventName, ...added } : undefined };
}

export const geminiCliHooks: HookDialect = {
  events: ['SessionStart', 'SessionEnd', 'BeforeAgent', 'BeforeTool', 'AfterTool', 'BeforeModel'],
  perSecond: 1000,
  own: { event: sharedEvent, answer: ownAnswer },
  freshStart: geminiCliFreshStart,
  gateFields: {},
  failureStopsPrompt: true,
  onWindows: inPowerShell,
  projectVariable: 'GEMINI_PROJECT_DIR',
  // It escapes these two in any text that is added to the history.
  fits: (text, event) => event === undefined || event.hook_event_name === 'BeforeModel' || !/[<>]/.test(text),

  describe: (tool, { command, file_path, name }) => ({
    reads: READS.has(tool),
    shell: tool === 'run_shell_command' && typeof command === 'string' ? command : undefined,
    files: typeof file_path === 'string' ? [file_path] : [],
    skills: tool === 'activate_skill' && typeof name === 'string' ? [name] : [],
  }),

  skillsInPrompt: () => [],

  async ending({ tool_name: tool, tool_input: input, tool_response: response }) {
    const args = asObject(input);
    const { content, isError } = asObject(response);
    const text = textIn(content);
    const result = { ...textResult(text), ...(isError === true && { isError }) };
    if (tool !== 'run_shell_command')
      return { outcome: 'ok', result, firstLine: tool === 'read_file' ? Number(args.start_line) || 1 : undefined };
    const hasEnded = !args.is_background && !/^(?:Signal: |Command was (?:automatically )?cancelled)/m.test(text);
    const outcome = !hasEnded ? 'unknown' : /^Exit Code: (?!0$)/m.test(text) ? 'error' : 'ok';
    return { outcome, result: { ...result, structuredContent: { stdout: text } } };
  },

  resultLimits: 'It gives the model a replaced result as an error',
};
