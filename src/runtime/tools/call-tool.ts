import { OWN_TOOLS, textResult } from '../../core/tools.ts';
import type { Reply } from '../contract.ts';
import { refuse, type ToolRequest } from '../request.ts';
import { argumentsIn, needs, optionalText } from './arguments.ts';
import { callServerTool } from './server-tool.ts';

function callTarget(request: ToolRequest): Promise<Reply> {
  const { call } = request;
  const { name, arguments: given, run, confirm, ...stray } = call.args;
  if (typeof name !== 'string' || name === '') {
    return refuse(request, needs(call.tool, "`name`, a tool's id, and that tool's `arguments`"));
  }
  if (OWN_TOOLS.some((own) => own === name) && request.parts.views.catalog(call.caller).named(name).length === 0) {
    return refuse(request, { rule: 'unknown-tool', reason: `${name} is a tool of its own. Call it directly.` });
  }
  // Running the tool without them might do something else than was meant.
  if (Object.keys(stray).length > 0) {
    const keys = Object.keys(stray).join(', ').slice(0, 200).toWellFormed();
    return refuse(
      request,
      needs(call.tool, `the tool's arguments inside \`arguments\`; these stood beside it: ${keys}`),
    );
  }
  const inner = {
    ...call,
    tool: name,
    run: optionalText(run) ?? call.run,
    confirm: optionalText(confirm) ?? call.confirm,
  };
  const parsed = argumentsIn(given);
  if ('refusal' in parsed) return refuse({ ...request, call: { ...inner, args: {} } }, parsed.refusal);
  return callServerTool(
    { ...request, call: { ...inner, args: parsed.args } },
    { wrapped: true, readsOnly: call.tool === 'call_readonly_tool' },
  );
}

/** Pydantic AI ends a run when one tool name fails twice in a row. Seen on 2.85, whose client has this name. */
const COUNTS_FAILURES_BY_NAME = 'fastmcp';

/**
 * `call_tool` and `call_readonly_tool`. Only the real target is checked and logged. All on-demand tools share these
 * names, so where failures are counted by name, that of a second tool in a row is told in words, without the flag.
 */
export async function callTool(request: ToolRequest): Promise<Reply> {
  const reply = await callTarget(request);
  const { call, channel, parts } = request;
  if (channel.host !== COUNTS_FAILURES_BY_NAME || reply.kind === 'input-required') return reply;
  const { lastFailed } = parts.memoryOf(call.caller);
  const target = String(call.args.name);
  const before = lastFailed.get(call.tool) ?? target;
  lastFailed.delete(call.tool);
  if (!reply.result.isError) return reply;
  if (before === target) {
    lastFailed.set(call.tool, target);
    return reply;
  }
  const notice = textResult(`Error: this call of ${target} failed.`, { ...reply.result._meta, 'tare/isError': true });
  return { kind: 'result', result: { ...notice, content: [...notice.content, ...reply.result.content] } };
}
