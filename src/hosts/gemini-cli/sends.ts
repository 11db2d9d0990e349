import { basename } from 'node:path';
import { asNumber, asObject, asTexts, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { HistoryHabits, OwnLoad, RequestFacts, Wording } from '../host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { skillElement } from '../plain-wording.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import { projectRoot } from '../reading/places.ts';
import type { HostSetup, ListedFile } from '../setup.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { systemFile } from './settings.ts';

const LONGEST_NAME = 63;

/** It compacts at a share of this. */
export const WINDOW = 1_048_576;
const COMPACTION_SHARE = 0.5;

export function toolName(server: string, tool: string): string {
  const name = `${server}_${tool}`.replace(/^(?!mcp_)/, 'mcp_').replace(/[^\w.:-]/g, '_');
  return name.length > LONGEST_NAME ? `${name.slice(0, 30)}...${name.slice(-30)}` : name;
}

/** `type: [X, "null"]` becomes `type: X, nullable: true`. */
function withNullable(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => withNullable(item) ?? null);
  if (!isObject(value)) return value;
  const schema = Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withNullable(inner)]));
  const { type } = schema;
  if (!Array.isArray(type) || type.length !== 2 || !type.includes('null')) return schema;
  return { ...schema, type: type.find((name) => name !== 'null'), nullable: true };
}

function sentSchema(original: JsonObject): JsonObject {
  const schema = asObject(withNullable(original));
  return { ...schema, properties: schema.properties ?? {} };
}

/** A skill's name stands twice more in the tool `activate_skill`. */
const listing = (file: ListedFile): string =>
  file.kind === 'skill'
    ? `${skillElement(file)} '${file.name}',"${file.name}",`
    : `  <subagent>\n    <name>${file.name}</name>\n    <description>${file.description}</description>\n  </subagent>\n`;

/** With every tool on offer, as in a terminal. Run headless, it leaves out those that would need approval. */
function ownLoad(setup: HostSetup, { hasResources }: RequestFacts): OwnLoad[] {
  const { site, files, model } = setup;
  const table = tableOf(setup, MEASURED);
  const listedAt = (...keys: string[]) => valuesOf(files, ...keys).flatMap(({ value }) => asTexts(value));
  const core = strongest(files, 'tools', 'core');
  const isCore = (name: string) => !core || asTexts(core.value).some((tool) => tool.replace(/\(.*/s, '') === name);
  const switches = switchesOf(table, {
    valueAt: (keys) => strongest(files, ...keys)?.value,
    isOff(kind, name) {
      if (kind === 'tool') return listedAt('tools', 'exclude').includes(name) || !isCore(name);
      if (kind === 'skill') return listedAt('skills', 'disabled').includes(name);
      return strongest(files, 'agents', 'overrides', name, 'enabled')?.value === false;
    },
    on: {
      resources: hasResources,
      'git instructions': projectRoot(site) !== undefined,
      'base instructions': systemFile(site) !== undefined,
    },
  });
  const isNewer = model === undefined || /gemini-[3-9]|^(?:auto|pro|flash)/.test(model);
  return measuredLoad(table, measuredModel(table, isNewer ? undefined : model), switches);
}

export function historyHabits({ files }: HostSetup): HistoryHabits {
  const characters = asNumber(strongest(files, 'tools', 'truncateToolOutputThreshold')?.value);
  return {
    compactsAt: WINDOW * (asNumber(strongest(files, 'model', 'compressionThreshold')?.value) ?? COMPACTION_SHARE),
    resultCap: characters && characters / 4,
  };
}

export function wording(setup: HostSetup): Wording {
  return {
    own: (request) => ownLoad(setup, request),
    window: WINDOW,
    headings: { memory: 150 },
    // Its `wait_for_previous` parameter.
    addedToEachTool: 53,
    schemaKey: 'parametersJsonSchema',
    tool: (server, { name, description = '', inputSchema }) => ({
      name: toolName(server, name),
      description,
      inputSchema: sentSchema(inputSchema),
    }),
    server: (server, instructions) =>
      instructions &&
      `The following are instructions provided by the tool server '${server}':\n---[start of server instructions]---\n${instructions}\n---[end of server instructions]---\n`,
    listings: (files) => files.map((file) => ({ text: listing(file) })),
    memory: ({ path, importedBy }, text) =>
      importedBy
        ? `<!-- Imported from: ${basename(path)} -->\n${text}\n<!-- End of import from: ${basename(path)} -->`
        : `--- Context from: ${path} ---\n${text.trim()}\n--- End of Context from: ${path} ---\n`,
  };
}
