import { basename } from 'node:path';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Wording } from '../host.ts';
import { skillElement } from '../plain-wording.ts';
import { asObject } from '../reading/values.ts';
import type { HostSetup, ListedFile } from '../setup.ts';

const LONGEST_NAME = 63;

/** With every tool on offer, as in a terminal. Run headless, it leaves out those that would need approval. */
const OWN = {
  current: { prompt: 6668, tools: 3089 },
  gemini2: { prompt: 5286, tools: 4888 },
};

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

const listing = (file: ListedFile): string =>
  file.kind === 'skill'
    ? skillElement(file)
    : `  <subagent>\n    <name>${file.name}</name>\n    <description>${file.description}</description>\n  </subagent>\n`;

export function wording({ model = '' }: HostSetup): Wording {
  const own = model.includes('gemini-2') ? OWN.gemini2 : OWN.current;
  return {
    own: [
      { name: 'prompt', everyTurn: own.prompt },
      { name: 'tools', everyTurn: own.tools },
    ],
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
