import { nearestTools } from '../catalog/catalog.ts';
import type { Call, Refusal } from '../core/calls.ts';
import { tryParseJson } from '../core/json.ts';
import { isForAppOnly, type Tool } from '../core/tools.ts';
import { mayUse, mayUseServer } from '../policy/access.ts';
import type { GatewayDeps } from './request.ts';

const NAME_SHOWN = 100;

function unknownTool({ config, source, views }: GatewayDeps, { tool: name, caller }: Call): Refusal {
  const shown = name.slice(0, NAME_SHOWN).toWellFormed();
  for (const [server, why] of source.failures()) {
    if (
      [`${server}.`, `${server}__`].some((prefix) => name.startsWith(prefix)) &&
      mayUseServer(config, caller, server)
    ) {
      return {
        rule: 'server-failed',
        reason: `${shown} cannot be called now: ${why}. Try again later, or tell the user.`,
      };
    }
  }
  const nearest = nearestTools(
    name,
    views
      .of(caller)
      .tools()
      .filter(({ definition }) => !isForAppOnly(definition)),
  ).map(({ id }) => id);
  const next =
    nearest.length > 0 ? `Did you mean ${nearest.join(' or ')}?` : 'Search for it, or use one that is listed.';
  return { rule: 'unknown-tool', reason: `There is no tool named ${shown}. ${next}` };
}

const MEMBER = /\.([\w$]+)|\[("(?:[^"\\]|\\.)*")\]/g;

/** The id in a name that is written as in a program, such as `tools["my-files"].read`. */
function idInProgramName(name: string): string {
  const members = /^(?:await )?tools([.[].*)$/.exec(name)?.[1] ?? '';
  return members.replace(MEMBER, (_, plain, quoted) => `.${plain ?? tryParseJson(quoted)}`).slice(1);
}

/** The tool that a name means. Where several have it, only the caller's count. */
export function resolveTool(parts: GatewayDeps, call: Call, wrapped = false): Tool | { refusal: Refusal } {
  const catalog = parts.views.catalog(call.caller);
  const exact = catalog.named(call.tool);
  const named = (exact.length > 0 ? exact : catalog.named(idInProgramName(call.tool)))
    .filter(({ manual }) => !manual || call.via === 'cli')
    // A host keeps such a tool from its model by name, which it cannot see inside call_tool or a program.
    .filter(({ definition }) => !isForAppOnly(definition) || !(wrapped || call.via === 'code'));
  const own = named.length > 1 ? named.filter((tool) => mayUse(parts.config, call.caller, tool)) : named;
  if (own.length <= 1) {
    const tool = own[0] ?? named[0];
    if (!tool) return { refusal: unknownTool(parts, call) };
    const missedGuard = parts.views.missedGuard(call.caller, tool.id);
    if (!missedGuard) return tool;
    const reason = `${tool.id} did not run, since a rule that is meant for it is misspelt. Tell the user: ${missedGuard}`;
    return { refusal: { rule: 'config', reason } };
  }
  const names = own.map(({ id, wireName }) => (id === call.tool ? wireName : id));
  return {
    refusal: { rule: 'unknown-tool', reason: `Several tools are named ${call.tool}. Use one of: ${names.join(', ')}.` },
  };
}
