import { sumBy } from '../../../core/amounts.ts';
import { stringifyJson } from '../../../core/json.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import type { OwnPart } from '../../../hosts/host.ts';
import { type ModelRequest, type SentTool, stringOr } from '../../../hosts/model-apis/model-api.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import type { Counter } from '../../../tokens/counter.ts';
import type { BillItem } from '../bill.ts';
import { type Charge, chargesOf } from '../weigh-host.ts';

/** Some tokens of a request, from which each item takes the lines that are its own. */
function linePool(texts: readonly string[], total: number, counter: Counter) {
  const unclaimed = new Map<string, string[]>();
  for (const line of texts.flatMap((text) => text.split('\n'))) {
    const equal = unclaimed.get(line.trim());
    if (equal) equal.push(line);
    else if (line.trim() !== '') unclaimed.set(line.trim(), [line]);
  }
  let left = total;
  return {
    lines: () => [...unclaimed].flatMap(([line, equal]) => (equal.length > 0 ? line : [])),
    left: () => Math.max(0, left),
    claim(text: string): number {
      const lines = text.split('\n').map((line) => line.trim());
      // Short lines, such as tags, would be found even for an item that was not sent.
      const telling = lines.toSorted((a, b) => b.length - a.length).slice(0, 2);
      if (!telling.some((line) => unclaimed.get(line)?.length)) return 0;
      const tokens = counter.count(`${lines.flatMap((line) => unclaimed.get(line)?.pop() ?? []).join('\n')}\n`);
      left -= tokens;
      return tokens;
    },
  };
}

const hostsName = ({ namespace, name }: SentTool) => (namespace ? `${namespace}__${name}` : name);
const isNamespace = ({ definition }: SentTool) => Object.keys(definition).join() === 'name,description';

function measured(item: BillItem, everyTurn: number, loading = item.loading): BillItem {
  const missing = everyTurn === 0 && item.everyTurn > 0;
  return {
    ...item,
    everyTurn,
    ifLoaded: loading === 'sent' && !missing ? everyTurn : Math.max(everyTurn, item.ifLoaded),
    loading: missing ? 'off' : loading,
    note: missing ? 'it was not found in the request' : item.note,
  };
}

/** The host's own tools. What other items claimed of their text, such as a list of subagents, comes off the largest. */
function toolParts(own: readonly SentTool[], total: number, counter: Counter): OwnPart[] {
  const parts = own
    .map(({ name, definition }) => ({ name, tokens: counter.count(stringifyJson(definition)) }))
    .sort((a, b) => b.tokens - a.tokens);
  const claimed = sumBy(parts, ({ tokens }) => tokens) - total;
  return parts.map((part, i) => ({ ...part, everyTurn: part.tokens - (i === 0 ? claimed : 0), tool: true }));
}

/**
 * Bills a request as it was sent. The items are those of the estimate, and the tools of servers that only the host
 * could list. What belongs to none of them is the host's own, so the sum is the whole request.
 */
export function measureRequest(
  request: ModelRequest,
  setup: HostSetup,
  catalogs: readonly ServerCatalog[],
  counter: Counter,
): BillItem[] {
  const host = hostNamed(setup.host);
  const charges = chargesOf(setup, catalogs, counter);
  const sum = (texts: readonly string[]) => sumBy(texts, (text) => counter.count(text));
  const prefixes = setup.servers
    .map(({ name }) => ({ server: name, prefix: host.toolName(name, '') }))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  const ownerOf = (name: string) => prefixes.find(({ prefix }) => name.startsWith(prefix));

  const sent = request.tools.filter(({ deferred }) => !deferred);
  const json = ({ definition }: SentTool) => stringifyJson(definition);
  const fromServers = new Map(sent.filter((tool) => ownerOf(hostsName(tool))).map((tool) => [hostsName(tool), tool]));
  const own = sent.filter((tool) => !fromServers.has(hostsName(tool)) && !isNamespace(tool));
  const texts = [...request.texts, ...sent.filter(isNamespace).map(json)];
  const prompt = linePool(texts, sum(texts), counter);
  // OpenCode lists its subagents in the description of a tool.
  const descriptions = own.map(({ definition }) => stringOr(definition.description));
  const tools = linePool(descriptions, sum(own.map(json)), counter);

  const lines = new Set(prompt.lines());
  const named = new Set(
    charges.flatMap(({ item, text }) =>
      item.kind === 'tool' && text && lines.has(text.trim().split('\n', 1)[0] ?? '') ? [item.server] : [],
    ),
  );

  function measureTool(item: BillItem, name: string, standIn = ''): BillItem {
    const whole = fromServers.get(name);
    fromServers.delete(name);
    if (whole) return measured(item, counter.count(json(whole)), 'sent');
    const tokens = prompt.claim(standIn || name);
    // A host that names only some of a server's tools may choose others than were estimated.
    if (tokens === 0 && item.loading === 'deferred' && named.has(item.server)) return { ...item, everyTurn: 0 };
    return measured(item, tokens, tokens > 0 ? 'deferred' : item.loading);
  }

  function measure({ item, text = '' }: Charge): BillItem {
    if (item.kind === 'tool') return measureTool(item, host.toolName(item.server ?? '', item.name), text);
    if (item.kind === 'memory') return measured(item, prompt.claim(text));
    if (item.kind === 'instructions') {
      const namespace = sent.find((tool) => isNamespace(tool) && ownerOf(`${tool.name}__`)?.server === item.server);
      return measured(item, prompt.claim(namespace ? json(namespace) : text));
    }
    // A host may word a listing otherwise than was estimated, say with no description.
    const listing = prompt.lines().find((line) => line === `- ${item.name}` || line.startsWith(`- ${item.name}: `));
    return measured(item, prompt.claim(listing ?? text) || tools.claim(text));
  }

  const known = charges.filter(({ item }) => item.kind !== 'builtin').map(measure);
  const unlisted = [...fromServers.keys(), ...prompt.lines().filter((line) => /^[\w-]+$/.test(line))].flatMap(
    (name) => {
      const { server, prefix } = ownerOf(name) ?? {};
      if (prefix === undefined) return [];
      const blank = { tokens: 0, everyTurn: 0, ifLoaded: 0, loading: 'sent' } as const;
      const item = measureTool({ kind: 'tool', server, name: name.slice(prefix.length), ...blank }, name);
      return { ...item, tokens: item.everyTurn };
    },
  );
  const builtin = Object.entries({ prompt, tools }).map(([name, pool]): BillItem => {
    const tokens = pool.left();
    const parts = name === 'tools' ? toolParts(own, tokens, counter) : undefined;
    return { kind: 'builtin', name, tokens, everyTurn: tokens, ifLoaded: tokens, loading: 'sent', parts };
  });
  return [...builtin, ...known, ...unlisted];
}
