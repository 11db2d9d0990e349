// Writes conversations as Claude Code 2.1.358 and Codex 0.177.3 do, and reads the parts of a hand-off.
import { handoffText } from '../../../src/features/handoff/handoff.ts';
import { readHistory } from '../../../src/features/handoff/history.ts';
import { jsonLines } from '../usage/transcripts.js';

/** A step is a prompt as a string, {say}, {call, args, result}, {user} with any content, or {line}. `with` adds fields to its last line. */
export function claudeLines(session, steps, cwd) {
  const lines = steps.flatMap((step, i) => {
    const { say, call, args = {}, result = 'ok', failed, line, with: more, user = step } = step;
    const message = (role, content, fields) => ({ type: role, message: { role, content }, ...fields });
    if (line) return line;
    if (say) return message('assistant', [{ type: 'text', text: say }]);
    if (!call) return message('user', user, more);
    const asked = message('assistant', [{ type: 'tool_use', id: `t${i}`, name: call, input: args }]);
    const block = { type: 'tool_result', tool_use_id: `t${i}`, content: result, is_error: failed };
    return result === null ? asked : [asked, message('user', [block], more)];
  });
  return lines.map((line, i) => ({ uuid: `u${i}`, parentUuid: `u${i - 1}`, cwd, sessionId: session, ...line }));
}

export const claude = (world, session, steps, cwd = world.dir) =>
  world.write(`~/.claude/projects/p/${session}.jsonl`, jsonLines(claudeLines(session, steps, cwd)));

export const attachment = (fields) => ({ line: { type: 'attachment', attachment: fields } });
export const fromHook = (text, hookEvent = 'SessionStart') =>
  attachment({ type: 'hook_additional_context', content: [text], hookEvent });

export const threadId = (number) => `01a2d6d7-bb6b-7591-bd4f-${String(number).padStart(12, '0')}`;

/** A step is a prompt as a string, {say}, {call, args, result}, {event}, {line}, or {role, blocks} with each block's kind and text. */
export function codex(world, name, steps, { first = 0, ...meta } = {}) {
  const item = (payload) => ({ type: 'response_item', payload });
  const lines = steps.flatMap((step, i) => {
    const { say, call, args = {}, result = 'ok', event, line, role = 'user', blocks = [[undefined, step]] } = step;
    if (line) return line;
    if (event) return { type: 'event_msg', payload: event };
    if (say) return item({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: say }] });
    if (call) {
      const given = typeof args === 'string' ? { input: args } : { arguments: JSON.stringify(args) };
      const asked = item({ type: 'function_call', call_id: `c${i}`, name: call, ...given });
      return [asked, item({ type: 'function_call_output', call_id: `c${i}`, output: result })];
    }
    return item({
      type: 'message',
      role,
      content: blocks.map(([, text]) => ({ type: 'input_text', text })),
      internal_chat_message_metadata_passthrough: { content_item_kinds: blocks.map(([kind]) => kind) },
    });
  });
  const all = [{ type: 'session_meta', payload: { cwd: world.dir, ...meta } }, ...lines];
  return world.write(
    `~/.codex/sessions/rollout-${name}.jsonl`,
    jsonLines(all.map((line, i) => ({ ordinal: first + i, ...line }))),
  );
}

export const historyIn = (world, session, host = 'claude-code') => readHistory({ host, session }, world.env);
export const handoffIn = async (world, session, host, options) =>
  handoffText(await historyIn(world, session, host), options);

export const section = (text, heading) =>
  text
    .split(`\n== ${heading}`)[1]
    ?.replace(/^.*\n/, '')
    .split(/\n\n== .* ==\n|\n\[end of tare/)[0] ?? '';

/** Each message of the person's in a hand-off, without its label. */
export const wordsIn = (text) => `\n${section(text, "The person's words")}`.split(/\n\[\w{4}:\d+.*?\] /).slice(1);
