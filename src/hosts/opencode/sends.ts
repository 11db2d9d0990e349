import { asNumber } from '../../core/json.ts';
import type { HistoryHabits, OwnLoad, RequestFacts, Wording } from '../host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { skillElement } from '../plain-wording.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { isDenied, isRemoved, permissions } from './settings.ts';

/** It compacts this far below a model's window. */
const COMPACTION_RESERVE = 32_000;

const legal = (name: string) => name.replace(/[^\w-]/g, '_');
export const toolName = (server: string, tool: string): string => `${legal(server)}_${legal(tool)}`;

/** What its prompt goes by. */
export const modelFamily = (model = 'other'): string =>
  /gpt-.*codex/.test(model) ? 'gpt-5-codex' : model.slice(model.indexOf('/') + 1);

function ownLoad(setup: HostSetup, { hasResources }: RequestFacts): OwnLoad[] {
  const { model, files } = setup;
  const table = tableOf(setup, MEASURED);
  const rules = permissions(files);
  const switches = switchesOf(table, {
    valueAt: (keys) => strongest(files, ...keys)?.value,
    on: { resources: hasResources },
    isOff(kind, name) {
      if (kind === 'tool') return isRemoved(rules, name);
      if (kind === 'skill') return isDenied(rules, 'skill', name);
      return isDenied(rules, 'task', name) || strongest(files, 'agent', name, 'disable')?.value === true;
    },
  });
  return measuredLoad(table, measuredModel(table, modelFamily(model)), switches);
}

export function historyHabits({ window, files }: HostSetup): HistoryHabits {
  const bytes = asNumber(strongest(files, 'tool_output', 'max_bytes')?.value);
  return {
    compactsAt: window !== undefined && window > COMPACTION_RESERVE ? window - COMPACTION_RESERVE : undefined,
    resultCap: bytes && bytes / 4,
  };
}

export function wording(setup: HostSetup): Wording {
  return {
    own: (request) => ownLoad(setup, request),
    headings: { instructions: 12 },
    schemaKey: 'parameters',
    tool: (server, { name, description = '', inputSchema }) => ({
      name: toolName(server, name),
      description,
      inputSchema: {
        ...inputSchema,
        type: 'object',
        properties: inputSchema.properties ?? {},
        additionalProperties: false,
      },
    }),
    server: (server, instructions) =>
      instructions && `  <server name="${server}">\n${instructions.replace(/^/gm, '    ')}\n  </server>\n`,
    listings: (listed) =>
      listed.map((file) => ({
        text: file.kind === 'skill' ? skillElement(file) : `- ${file.name}: ${file.description}\n`,
      })),
    memory: ({ path }, text) => `Instructions from: ${path}\n${text}\n`,
  };
}
