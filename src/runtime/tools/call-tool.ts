import { OWN_TOOLS } from '../../core/tools.ts';
import type { Reply } from '../contract.ts';
import { refuse, type ToolRequest } from '../request.ts';
import { argumentsIn, needs, optionalText } from './arguments.ts';
import { callServerTool } from './server-tool.ts';

/** `call_tool` and `call_readonly_tool`. Only the real target is checked and logged. */
export function callTool(request: ToolRequest): Promise<Reply> {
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
