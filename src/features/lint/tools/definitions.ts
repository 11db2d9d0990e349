import { definitionTokens } from '../../../catalog/definitions.ts';
import { listedSchema } from '../../../catalog/schema/listed.ts';
import { pruneDefinitions } from '../../../catalog/schema/references.ts';
import { schemaFaults } from '../../../catalog/schema/repair.ts';
import { eachSchema } from '../../../catalog/schema/walk.ts';
import { formatCount, sum } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { asObject, type JsonObject } from '../../../core/json.ts';
import type { ServerCatalog, Tool } from '../../../core/tools.ts';
import { DEFAULT_HOST } from '../../../hosts/registry.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { draft, listed, type ToolFinding, tokensText } from './rules.ts';

/** Seen on Claude Code 2.1.358. The other hosts measured send all of a description. */
const CUT = { host: DEFAULT_HOST.name, characters: DEFAULT_HOST.descriptionLimit ?? Number.POSITIVE_INFINITY };
/** About ten times the median of real definitions. */
const OVERSIZED_TOKENS = 2000;
/** OpenAI's, the lowest of the model APIs. */
const LONGEST_NAME = 64;

const cutFinding = (server: string, what: string, text = ''): ToolFinding[] =>
  text.length <= CUT.characters
    ? []
    : [
        draft('description-cut', {
          server,
          message: `${what} has ${formatCount(text.length)} characters; ${CUT.host} drops all after ${formatCount(CUT.characters)}.`,
          fix: 'Put what matters first, and move the rest into the descriptions of the parameters or into a skill.',
        }),
      ];

function wordingFindings({ id, server, description }: Tool): ToolFinding[] {
  if (description.trim() !== '') return cutFinding(server, `The description of ${id}`, description);
  return [
    draft('empty-description', {
      server,
      message: `${id} has no description, so a model and a search have only its name to go by.`,
      fix: 'Say what it does and when to use it, in the server or under `tools` in tare.yaml.',
    }),
  ];
}

function sizeFindings(tool: Tool, counter: Counter): ToolFinding[] {
  const { id, server, definition } = tool;
  const tokens = definitionTokens(definition, counter);
  if (tokens <= OVERSIZED_TOKENS) return [];
  const saves = tokens - definitionTokens({ ...definition, inputSchema: listedSchema(tool, true) }, counter);
  const shrinks = saves >= tokens / 10;
  const lossless = shrinks
    ? `Minifying, with repeats moved to $defs, saves ${tokensText(saves)} and loses nothing. `
    : '';
  return [
    draft('oversized-definition', {
      server,
      message: `${id} costs ${tokensText(tokens)} on each turn that it is loaded; a usual tool costs about 200.`,
      fix: `${lossless}Split it, shorten its wording, or put it under a role's \`onDemand\`.`,
      ...(shrinks && { saves }),
    }),
  ];
}

/** One finding a server: a generator that does this does it to every tool. */
function unreachableFindings(server: string, tools: readonly Tool[], counter: Counter): ToolFinding[] {
  const pruned = tools
    .map((tool) => ({ tool, ...pruneDefinitions(tool.definition.inputSchema) }))
    .filter(({ unreachable }) => unreachable.length > 0);
  if (pruned.length === 0) return [];
  const saving = ({ tool: { definition }, schema }: (typeof pruned)[number]) =>
    definitionTokens(definition, counter) - definitionTokens({ ...definition, inputSchema: schema }, counter);
  const names = [...new Set(pruned.flatMap(({ unreachable }) => unreachable))];
  return [
    draft('unreachable-defs', {
      server,
      message: `No $ref reaches ${listed(names, 4)} in the schema of ${listed(
        pruned.map(({ tool }) => tool.id),
        4,
      )}.`,
      fix: 'Give each tool only the definitions that it uses. The gateway leaves the others out.',
      saves: sum(pruned.map(saving)),
    }),
  ];
}

function nameFindings({ id, server, definition: { name } }: Tool): ToolFinding[] {
  const illegal = [...new Set(name.match(/[^A-Za-z0-9_-]/gu))].map((character) => JSON.stringify(character));
  const faults = [
    ...(illegal.length > 0
      ? [`has ${listed(illegal, 4)}, where Anthropic's and OpenAI's APIs take only A-Z, a-z, 0-9, _ and -`]
      : []),
    ...(name.length > LONGEST_NAME ? [`has ${name.length} characters, where OpenAI's API takes ${LONGEST_NAME}`] : []),
    ...(/^[\d-]/.test(name) ? ["starts with neither a letter nor _, as Gemini's API demands"] : []),
  ];
  if (faults.length === 0) return [];
  const fix = 'Rename it. The gateway lists it under a legal name.';
  return [draft('name-rejected', { server, message: `The name of ${id} ${faults.join('; it ')}.`, fix })];
}

function apiFaults(root: JsonObject): string[] {
  const faults = new Set<string>();
  if (root.type !== 'object') faults.add('its root is not "type": "object", which MCP and every model API demand');
  for (const keyword of ['anyOf', 'oneOf', 'allOf']) {
    if (keyword in root) faults.add(`it has ${keyword} at the top, which Anthropic's and OpenAI's APIs reject`);
  }
  for (const name of Object.keys(asObject(root.properties))) {
    if (!/^[\w.-]{1,64}$/.test(name)) faults.add(`Anthropic's API rejects the parameter name ${JSON.stringify(name)}`);
  }
  eachSchema(pruneDefinitions(root).schema, (schema, at) => {
    const what = at?.name === undefined ? 'an array' : `the array "${at.name}"`;
    if (Array.isArray(schema.items)) faults.add(`${what} has a list as "items", which draft 2020-12 calls prefixItems`);
    if (schema.type === 'array' && !('items' in schema))
      faults.add(`${what} has no "items", which OpenAI's and Gemini's APIs demand`);
  });
  return [...faults];
}

function schemaFindings({ id, server, definition: { inputSchema } }: Tool): ToolFinding[] {
  const broken = schemaFaults(inputSchema);
  const faults = [...broken, ...apiFaults(inputSchema)];
  if (faults.length === 0) return [];
  return [
    draft('schema-rejected', {
      server,
      ...(broken.length > 0 && { severity: 'error' }),
      message: `The schema of ${id} ${broken.length > 0 ? 'is not valid' : 'may be refused'}: ${faults.slice(0, 4).join('; ')}.`,
      fix: 'Mend it in the server: an API refuses the whole request, with every other tool in it.',
    }),
  ];
}

export const definitionFindings = (
  tools: readonly Tool[],
  servers: readonly ServerCatalog[],
  counter: Counter,
): ToolFinding[] => [
  ...tools.flatMap((tool) => [
    ...nameFindings(tool),
    ...schemaFindings(tool),
    ...wordingFindings(tool),
    ...sizeFindings(tool, counter),
  ]),
  ...[...groupBy(tools, ({ server }) => server)].flatMap(([server, its]) => unreachableFindings(server, its, counter)),
  ...servers.flatMap(({ server, instructions }) =>
    cutFinding(server, `The instruction text of ${server}`, instructions),
  ),
];
