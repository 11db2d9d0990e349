// Writes one conversation in each host's own format, as the versions in src/hosts/*/transcripts.ts write it.
// A step is {prompt}, {compact: true}, or a turn: {id, model?, usage: {input, output, read, write}, calls?}.
// A call is {id, server?, tool, args?, result?, failed?}. `input` leaves out cached tokens.
import { lutimesSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';

export const START = Date.parse('2026-10-20T12:00:00Z');
export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

const complete = ({ usage, calls = [], ...step }) => ({
  ...step,
  usage: { input: 0, output: 0, read: 0, write: 0, ...usage },
  calls: calls.map((call) => ({ args: {}, result: 'done', failed: false, ...call })),
});

/** Steps are a minute apart, unless one has its own `at`. */
const eachStep = (steps, start, write) =>
  steps.flatMap((step, i) => write({ at: start + i * 60_000, ...complete(step) }, i));
const iso = (at) => new Date(at).toISOString();

export function claudeLines(steps, { session = 's1', start = START, ...extra } = {}) {
  return eachStep(steps, start, ({ at, prompt, compact, id, model = 'claude-sonnet-4-5', usage, calls, text }) => {
    const line = (type, fields) => ({
      isSidechain: false,
      type,
      ...fields,
      sessionId: session,
      timestamp: iso(at),
      ...extra,
    });
    if (prompt) return line('user', { message: { role: 'user', content: prompt } });
    if (compact) return line('system', { subtype: 'compact_boundary' });
    const answer = (output_tokens, block) =>
      line('assistant', {
        requestId: `req_${id}`,
        message: {
          id,
          model,
          content: [block],
          usage: {
            input_tokens: usage.input,
            output_tokens,
            cache_read_input_tokens: usage.read,
            cache_creation_input_tokens: usage.write + (usage.write1h ?? 0),
            cache_creation: { ephemeral_5m_input_tokens: usage.write, ephemeral_1h_input_tokens: usage.write1h ?? 0 },
          },
        },
      });
    return [
      answer(calls.length > 0 ? Math.min(2, usage.output) : usage.output, { type: 'text', text: text ?? 'Well.' }),
      ...calls.flatMap(({ id: callId, server, tool, args, result, failed }) => [
        answer(usage.output, {
          type: 'tool_use',
          id: callId,
          name: server ? `mcp__${server}__${tool}` : tool,
          input: args,
        }),
        line('user', {
          message: {
            role: 'user',
            content: [{ tool_use_id: callId, type: 'tool_result', content: result, is_error: failed }],
          },
          toolUseResult: { stdout: result },
        }),
      ]),
    ];
  });
}

export function codexLines(steps, { session = 's1', start = START, meta } = {}) {
  const total = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0, total_tokens: 0 };
  const lines = eachStep(steps, start, ({ at, prompt, compact, model = 'gpt-5', usage, calls }) => {
    const line = (type, payload) => ({ timestamp: iso(at), type, payload });
    if (compact) return line('compacted', { message: 'So far.' });
    if (prompt) {
      return [
        line('response_item', {
          type: 'message',
          role: 'user',
          content: [{ type: 'input_text', text: '<environment_context>' }],
        }),
        line('response_item', { type: 'message', role: 'user', content: [{ type: 'input_text', text: prompt }] }),
        line('event_msg', { type: 'user_message', message: prompt }),
      ];
    }
    const input_tokens = usage.input + usage.read;
    const last = {
      input_tokens,
      cached_input_tokens: usage.read,
      output_tokens: usage.output,
      total_tokens: input_tokens + usage.output,
    };
    for (const name of Object.keys(total)) total[name] += last[name];
    const count = line('event_msg', {
      type: 'token_count',
      info: { total_token_usage: { ...total }, last_token_usage: last },
    });
    const items = calls.flatMap(({ id: call_id, server, tool, args, result, failed }) => [
      line('response_item', {
        type: 'function_call',
        call_id,
        name: tool.replaceAll('-', '_'),
        namespace: server && `mcp__${server.replaceAll('-', '_')}`,
        arguments: JSON.stringify(args),
      }),
      ...(server
        ? [
            line('event_msg', {
              type: 'item_completed',
              item: { type: 'McpToolCall', id: call_id, server, tool, status: failed ? 'failed' : 'completed' },
            }),
          ]
        : []),
      line('response_item', { type: 'function_call_output', call_id, output: result }),
    ]);
    return [line('turn_context', { model }), ...items, count, count];
  });
  return [{ timestamp: iso(start), type: 'session_meta', payload: { id: session, ...meta } }, ...lines];
}

export function geminiLines(steps, { session = 's1', start = START } = {}) {
  const lines = eachStep(steps, start, ({ at, prompt, compact, id, model = 'gemini-2.5-pro', usage, calls }, i) => {
    if (compact) return [];
    if (prompt) return { id: `${session}-${i}`, timestamp: iso(at), type: 'user', content: [{ text: prompt }] };
    const thoughts = usage.output >> 1;
    const tokens = { input: usage.input + usage.read, cached: usage.read, output: usage.output - thoughts, thoughts };
    const answer = {
      id,
      timestamp: iso(at),
      type: 'gemini',
      model,
      tokens: { ...tokens, total: tokens.input + usage.output },
    };
    const toolCalls = calls.map(({ id: callId, server, tool, args, result, failed }) => ({
      id: callId,
      name: server ? `mcp_${server}_${tool}` : tool,
      displayName: server ? `${tool} (${server} MCP Server)` : tool,
      args,
      timestamp: iso(at),
      status: failed ? 'error' : 'success',
      result: [{ functionResponse: { response: { [failed ? 'error' : 'output']: result } } }],
    }));
    const results = toolCalls.map((call) => ({
      id: `${call.id}-result`,
      timestamp: iso(at),
      type: 'user',
      content: call.result,
    }));
    return [answer, { $set: { lastUpdated: iso(at) } }, { ...answer, toolCalls }, ...results];
  });
  return [{ sessionId: session, startTime: iso(start), kind: 'main' }, ...lines];
}

/** Messages, each with its `id` and `parts`. */
export function openCodeMessages(steps, { session = 's1', start = START } = {}) {
  return eachStep(steps, start, ({ at, prompt, compact, model = 'claude-sonnet-4-5', usage, calls, cost = 0 }, i) => {
    const common = { id: `${session}_${i}`, sessionID: session, time: { created: at } };
    if (prompt) return { ...common, role: 'user', parts: [{ type: 'text', text: prompt }] };
    if (compact) return { ...common, role: 'assistant', summary: true, parts: [] };
    const reasoning = usage.output >> 1;
    return {
      ...common,
      role: 'assistant',
      providerID: 'anthropic',
      modelID: model,
      cost,
      tokens: {
        input: usage.input,
        output: usage.output - reasoning,
        reasoning,
        cache: { read: usage.read, write: usage.write },
      },
      parts: calls.map(({ id: callID, server, tool, args, result, failed }) => ({
        type: 'tool',
        callID,
        tool: server ? `${server}_${tool}` : tool,
        state: {
          status: failed ? 'error' : 'completed',
          input: args,
          [failed ? 'error' : 'output']: result,
          time: { end: at },
        },
      })),
    };
  });
}

export function writeOpenCode(file, steps, options = {}) {
  const { session = 's1', parent = null, createdAt = options.start ?? START } = options;
  mkdirSync(dirname(file), { recursive: true });
  const db = new Database(file);
  db.exec(`PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS session (id text PRIMARY KEY, parent_id text, time_created integer, directory text);
    CREATE TABLE IF NOT EXISTS message (id text PRIMARY KEY, session_id text, time_created integer, data text);
    CREATE TABLE IF NOT EXISTS part (id text PRIMARY KEY, message_id text, session_id text, data text)`);
  const insert = (table, ...values) => db.prepare(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`).run(values);
  insert('session', session, parent, createdAt, options.cwd ?? null);
  for (const { id, sessionID, parts, ...data } of openCodeMessages(steps, options)) {
    insert('message', id, sessionID, data.time.created, JSON.stringify(data));
    for (const [i, part] of parts.entries()) insert('part', `${id}_${i}`, id, sessionID, JSON.stringify(part));
  }
  db.close();
}

export function piLines(steps, { session = 's1', start = START, cwd } = {}) {
  const lines = eachStep(steps, start, ({ at, prompt, compact, model = 'claude-sonnet-4-5', usage, calls }, i) => {
    const entry = (message, part = '') => ({
      type: 'message',
      id: `${session}-${i}${part}`,
      timestamp: iso(at),
      message,
    });
    if (prompt) return entry({ role: 'user', content: [{ type: 'text', text: prompt }] });
    if (compact) return { type: 'compaction', id: `${session}-${i}`, timestamp: iso(at), summary: 'Work.' };
    const nameOf = ({ server, tool }) => (server ? `mcp__${server}__${tool}`.replace(/\W/g, '_') : tool);
    const answer = entry({
      role: 'assistant',
      provider: 'anthropic',
      model,
      content: calls.map((call) => ({ type: 'toolCall', id: call.id, name: nameOf(call), arguments: call.args })),
      usage: { input: usage.input, output: usage.output, cacheRead: usage.read, cacheWrite: usage.write },
    });
    const results = calls.map(({ id, server, tool, result, failed }) => {
      const content = [{ type: 'text', text: result }];
      const about = { toolCallId: id, toolName: nameOf({ server, tool }), details: server && { server, tool } };
      return entry({ role: 'toolResult', ...about, content, isError: failed }, id);
    });
    return [answer, ...results];
  });
  return [{ type: 'session', version: 3, id: session, timestamp: iso(start), cwd }, ...lines];
}

export function copilotLines(steps, { session = 's1', start = START, cwd } = {}) {
  const lines = eachStep(steps, start, ({ at, prompt, compact, model = 'claude-sonnet-4.5', usage, calls }, i) => {
    const event = (type, data) => ({ type, data, id: `${session}-${i}-${type}`, timestamp: iso(at) });
    if (prompt) return event('user.message', { content: prompt });
    if (compact) return event('session.compaction_complete', { success: true });
    const { input, output: outputTokens, read: cacheReadTokens, write: cacheWriteTokens } = usage;
    const inputTokens = input + cacheReadTokens + cacheWriteTokens;
    const toolRequests = calls.map(({ id, server, tool, args }) => ({
      toolCallId: id,
      name: server ? `${server}-${tool}` : tool,
      arguments: args,
      ...(server && { mcpServerName: server, mcpToolName: tool }),
    }));
    return [
      event('session.usage_record', { usage: { model, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } }),
      event('assistant.message', { content: '', toolRequests }),
      ...calls.map(({ id, result, failed }) =>
        event('tool.execution_complete', {
          toolCallId: id,
          success: !failed,
          ...(failed ? { error: { message: result } } : { result: { content: result } }),
        }),
      ),
    ];
  });
  return [{ type: 'session.start', data: { sessionId: session, context: { cwd } }, timestamp: iso(start) }, ...lines];
}

export function dshLines(steps, { session = 's1', start = START, cwd } = {}) {
  const lines = eachStep(steps, start, ({ at, prompt, compact, model = 'claude-sonnet-4-5', usage, calls }, i) => {
    const event = (type, data) => ({ type, time: at, data });
    const text = (words) => [{ type: 'text', text: words }];
    if (prompt) return event('user/message', { content: text(prompt), source: { kind: 'user' } });
    if (compact) return event('compaction/summary', {});
    const { input: inputTokens, output: outputTokens, read: cacheReadTokens, write: cacheWriteTokens } = usage;
    const content = calls.map(({ id, server, tool, args }) => {
      return {
        type: 'tool-call',
        id,
        name: server ? `mcp__${server}__${tool}` : tool,
        arguments: JSON.stringify(args),
      };
    });
    return [
      event('assistant/message', {
        message: { id: `${session}-${i}`, content, source: { model } },
        usage: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens },
      }),
      ...calls.map(({ id, result, failed }) =>
        event('tool/result', { message: { toolCallId: id, content: text(result), isError: failed } }),
      ),
    ];
  });
  return [{ type: 'session', version: 4, id: session, createdAt: start, cwd }, ...lines];
}

const linesIn = (fileOf, linesOf) => (world, steps, options) =>
  world.write(fileOf(options?.session ?? 's1'), jsonLines(linesOf(steps, options)));

/** By host: writes a conversation where that host keeps it, in a world that has `write` and `path`. */
export const WRITERS = {
  'claude-code': (world, steps, options) =>
    world.write(`~/.claude/projects/p/${options?.session ?? 's1'}.jsonl`, jsonLines(claudeLines(steps, options))),
  codex: (world, steps, options) =>
    world.write(
      `~/.codex/sessions/2026/10/20/rollout-${options?.session ?? 's1'}.jsonl`,
      jsonLines(codexLines(steps, options)),
    ),
  opencode: (world, steps, options) => writeOpenCode(world.path('~/.local/share/opencode/opencode.db'), steps, options),
  'gemini-cli': (world, steps, options) =>
    world.write(
      `~/.gemini/tmp/p/chats/session-${options?.session ?? 's1'}.jsonl`,
      jsonLines(geminiLines(steps, options)),
    ),
  copilot: linesIn((session) => `~/.copilot/session-state/${session}/events.jsonl`, copilotLines),
  pi: linesIn((session) => `~/.pi/agent/sessions/--p--/${session}.jsonl`, piLines),
  dsh: linesIn((session) => `~/.dsh/sessions/--p--/${session}/session.v4.jsonl`, dshLines),
};

/** A line of the call log, `minutes` after the start. */
export const logged = (minutes, tool, fields) => ({
  ts: iso(START + minutes * 60_000),
  tool,
  outcome: 'ok',
  caller: 'local',
  role: null,
  via: 'mcp',
  args: {},
  ms: 1,
  ...fields,
});

/** A conversation in the project on each of the last days, whose turns make these calls in turn. The files that are there become older. */
export function writeHistory(
  world,
  host,
  calls,
  { days = 15, turns = 14, model, fixed = 20_000, cwd = world.dir } = {},
) {
  const before = new Date(Date.now() - (days + 1) * 86_400_000);
  for (const folder of [world.dir, world.path('~/')])
    for (const file of readdirSync(folder, { recursive: true })) lutimesSync(join(folder, file), before, before);
  for (let day = 1; day <= days; day++) {
    const session = `${cwd.length}-day-${day}`;
    const steps = Array.from({ length: turns }, (_, turn) => ({
      id: `${session}-${turn}`,
      model,
      usage: { input: turn === 0 ? fixed : 20, read: turn === 0 ? 0 : fixed + 20 * (turn - 1), output: 10 },
      calls: [{ id: `call-${session}-${turn}`, ...calls[turn % calls.length] }],
    }));
    const start = Date.now() - day * 86_400_000;
    WRITERS[host](world, [{ prompt: 'Go on.' }, ...steps], { session, start, cwd, meta: { cwd } });
  }
}
