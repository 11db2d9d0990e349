import { definitionTokens } from '../../../catalog/definitions.ts';
import { listOf } from '../../../catalog/schema/walk.ts';
import { formatCount, sumBy } from '../../../core/amounts.ts';
import { asObject, canonicalJson, type Json, type JsonObject } from '../../../core/json.ts';
import type { ServerCatalog, ToolDefinition } from '../../../core/tools.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { draft, listed, type ToolFinding, tokensText } from './rules.ts';

const differ = (a: Json | undefined, b: Json | undefined) => canonicalJson(a) !== canonicalJson(b);
const tableOf = (value: Json | undefined) => new Map(Object.entries(asObject(value)));
const clause = (verb: string, names: readonly string[]) =>
  names.length > 0 ? [`${verb} ${listed(names.map((name) => `"${name}"`))}`] : [];

function schemaChanges(before: JsonObject, now: JsonObject): string[] {
  const [had, has] = [tableOf(before.properties), tableOf(now.properties)];
  const requiredIn = (schema: JsonObject) => listOf(schema.required).map(String);
  const without = (names: Iterable<string>, others: Iterable<string>) => {
    const left = new Set(others);
    return [...names].filter((name) => !left.has(name));
  };
  const rest = ({ properties: _, required: _names, ...others }: JsonObject) => others;
  return [
    ...clause('gained', without(has.keys(), had.keys())),
    ...clause('lost', without(had.keys(), has.keys())),
    ...clause(
      'changed',
      [...has.keys()].filter((name) => had.has(name) && differ(had.get(name), has.get(name))),
    ),
    ...clause('now requires', without(requiredIn(now), requiredIn(before))),
    ...clause('no longer requires', without(requiredIn(before), requiredIn(now))),
    ...(differ(rest(before), rest(now)) ? ['changed its schema outside the parameters'] : []),
  ];
}

function toolChanges(before: ToolDefinition, now: ToolDefinition): string[] {
  const [hinted, hints] = [tableOf(before.annotations), tableOf(now.annotations)];
  const names = [...new Set([...hinted.keys(), ...hints.keys()])];
  return [
    ...((before.description ?? '') === (now.description ?? '') ? [] : ['has another description']),
    ...schemaChanges(before.inputSchema, now.inputSchema),
    ...(differ(before.outputSchema, now.outputSchema) ? ['has another output schema'] : []),
    ...clause(
      'changed the hint',
      names.filter((name) => differ(hinted.get(name), hints.get(name))),
    ),
  ];
}

const growth = (before: number, now: number) =>
  before === now
    ? `still ${tokensText(now)}`
    : `${now > before ? 'grew' : 'shrank'} by ${formatCount(Math.abs(now - before))} to ${tokensText(now)}`;

const ACCEPT = 'If this is meant, save the snapshot again with `tare audit --save`.';

const serverTokens = ({ tools, instructions = '' }: ServerCatalog, counter: Counter) =>
  counter.count(instructions) + sumBy(tools, (tool) => definitionTokens(tool, counter));

function serverChanges(before: ServerCatalog, now: ServerCatalog, counter: Counter): ToolFinding[] {
  const { server } = now;
  const findings: ToolFinding[] = [];
  const add = (rule: Parameters<typeof draft>[0], message: string) =>
    findings.push(draft(rule, { server, message, fix: ACCEPT }));
  const cost = (tool: ToolDefinition) => definitionTokens(tool, counter);
  const left = new Map(before.tools.map((tool) => [tool.name, tool]));
  for (const tool of now.tools) {
    const old = left.get(tool.name);
    left.delete(tool.name);
    const changes = old ? toolChanges(old, tool) : [];
    if (!old) add('tool-added', `${server}.${tool.name} is new, at ${tokensText(cost(tool))}.`);
    else if (changes.length > 0) {
      add('tool-changed', `${server}.${tool.name} ${changes.join('; ')} (${growth(cost(old), cost(tool))}).`);
    }
  }
  for (const name of left.keys()) add('tool-removed', `${server}.${name} is gone.`);
  if ((before.instructions ?? '') !== (now.instructions ?? ''))
    add('server-changed', `${server} has other instructions.`);
  // Keys in another order can move a count, and are no change.
  if (findings.length === 0) return [];
  const [was, is] = [serverTokens(before, counter), serverTokens(now, counter)];
  if (is > was) add('server-grew', `${server} ${growth(was, is)}.`);
  return findings;
}

/** What differs from a snapshot. The order of tools and of keys does not count. */
export function changeFindings(
  baseline: readonly ServerCatalog[],
  catalogs: readonly ServerCatalog[],
  counter: Counter,
): ToolFinding[] {
  const [before, now] = [baseline, catalogs].map((list) => new Map(list.map((each) => [each.server, each])));
  const whole = (catalog: ServerCatalog, what: string) =>
    draft('server-changed', {
      server: catalog.server,
      message: `The server ${catalog.server} ${what}: ${catalog.tools.length} tools, ${tokensText(serverTokens(catalog, counter))}.`,
      fix: ACCEPT,
    });
  return [
    ...catalogs.flatMap((catalog) => {
      const old = before?.get(catalog.server);
      return old ? serverChanges(old, catalog, counter) : whole(catalog, 'is not in the snapshot');
    }),
    ...baseline.filter(({ server }) => !now?.has(server)).map((catalog) => whole(catalog, 'is only in the snapshot')),
  ];
}
