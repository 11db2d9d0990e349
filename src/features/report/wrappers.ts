import { definitionTokens } from '../../catalog/definitions.ts';
import { sumBy } from '../../core/amounts.ts';
import type { ToolDefinition } from '../../core/tools.ts';
import type { Served } from '../tune/role/offers.ts';
import type { CallerUse } from '../usage/observed.ts';
import type { ServerQuestions } from '../usage/usage.ts';

const PROGRAM =
  /^(?:git|gh|docker|podman|kubectl|helm|terraform|npm|yarn|pnpm|cargo|pip|ffmpeg|adb|tmux|ssh|curl|jq|rg|grep|make|brew)[_-]/i;
const RUNS_COMMAND =
  /\b(?:runs?|executes?|invokes?|wraps?|wrapper|calls?)\b[^.]{0,60}(?:\b(?:commands?|shell|cli|binary|executable|script)\b|`)/i;
const FILE_COMMAND =
  /^(?:read|write|edit|move|copy|list|create|search|get)_(?:\w+_)?(?:files?|director(?:y|ies))(?:_|$)/;

const wrapsCommand = ({ name, description = '' }: ToolDefinition) =>
  PROGRAM.test(name) || FILE_COMMAND.test(name) || RUNS_COMMAND.test(description.slice(0, 300));

/** The four questions, for each local server most of whose tools a shell could stand in for. */
export function questionWrappers(
  { catalogs, config, counter }: Served,
  callers: readonly CallerUse[],
): ServerQuestions[] {
  return catalogs.flatMap(({ server, tools }) => {
    if (config.servers.get(server)?.url || 2 * tools.filter(wrapsCommand).length <= tools.length) return [];
    const users = callers.filter(({ calls }) => [...calls.keys()].some((id) => id.startsWith(`${server}.`)));
    const seen = [...new Set(users.map(({ caller }) => caller))].join(', ') || 'none';
    return {
      server,
      tokens: sumBy(tools, (tool) => definitionTokens(tool, counter)),
      questions: [
        'Deterministic calls: must each call have checked, typed arguments?',
        'Least privilege: must the agent do this without having a shell?',
        'An audit trail: must each call be logged, or pass a rule?',
        `Several hosts: must it work in several hosts, or in one with no shell? Callers seen: ${seen}.`,
      ],
    };
  });
}
