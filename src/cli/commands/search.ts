import { buildCatalog } from '../../catalog/catalog.ts';
import { firstSentence } from '../../catalog/prose.ts';
import { readSavedTools } from '../../catalog/saved.ts';
import { createFinder, type Finder, LONGEST_QUERY } from '../../catalog/search/finder.ts';
import type { LearnedWords } from '../../catalog/search/ranking.ts';
import { type Config, defineConfig } from '../../config/load.ts';
import { listingSettings, runsPrograms } from '../../config/lookup.ts';
import { storeLocation } from '../../config/state.ts';
import { TareError } from '../../core/errors.ts';
import { nearestNames } from '../../core/nearest.ts';
import type { Caller, Tool } from '../../core/tools.ts';
import { visibleTools } from '../../policy/access.ts';
import { formatShare, plural, printable, table } from '../../render/terminal.ts';
import { learnedWords } from '../../runtime/learned-words.ts';
import { openStore } from '../../store/open.ts';
import { localCaller, optionalConfig, trustedConfig } from '../config-access.ts';
import { EMBEDDINGS_FLAG, meaningOf } from '../embeddings-flag.ts';
import {
  type CallerFlags,
  type ConfigFlags,
  commandNamed,
  countFlag,
  keepAliveFlag,
  repeated,
  withCallerFlags,
  withConfigFlags,
} from '../flags.ts';
import { type FoundCatalogs as Found, liveCatalogs } from '../live-catalogs.ts';
import { print, printJson, warn } from '../output.ts';
import { goldNamesOf, goldRank, hitRates, type Query, readQueries } from '../search/queries.ts';

interface Flags extends ConfigFlags, CallerFlags {
  from?: string[];
  server?: string;
  limit: number;
  queries?: string;
  refresh?: boolean;
  keepAlive?: number;
  embeddings?: string;
  json?: boolean;
}

/** hit@5 looks this deep whatever the limit. */
const SCORED_DEPTH = 5;

function savedCatalogs(paths: readonly string[]): Found {
  const saved = paths.map(readSavedTools);
  for (const { path, message } of saved.flatMap(({ findings }) => findings)) warn(printable(`${path}: ${message}`));
  return { catalogs: saved.flatMap(({ catalogs }) => catalogs), failures: new Map() };
}

async function keptCatalogs(flags: Flags, idleMs: number): Promise<Found> {
  const answer = await (await import('../kept-gateway.ts')).askKept(flags, idleMs);
  return 'catalogs' in answer
    ? { ...answer, failures: new Map(answer.failures) }
    : { catalogs: [], failures: new Map() };
}

async function learnedBy(caller: Caller, config: Config): Promise<LearnedWords | undefined> {
  const store = openStore(storeLocation(config, process.env));
  return learnedWords(store, caller).finally(store.close);
}

function checkServer(server: string, tools: readonly Tool[], failures: Found['failures']): void {
  const known = [...new Set(tools.map((tool) => tool.server))];
  if (known.includes(server)) return;
  if (failures.has(server)) throw new TareError('server-failed', printable(`${server}: ${failures.get(server)}`));
  const [nearest] = nearestNames(server, known);
  const next = nearest ? `Did you mean ${nearest}?` : `Servers: ${known.join(', ') || 'none'}.`;
  throw new TareError('usage', printable(`no server "${server}" has tools here. ${next}`));
}

const toolJson = ({ server, definition: { name }, id, wireName, effect, description }: Tool) => ({
  server,
  name,
  id,
  wireName,
  effect,
  summary: firstSentence(description),
});

type Closeness = (query: string) => Promise<Float32Array | undefined> | undefined;

async function printRankings(
  queries: readonly Query[],
  finder: Finder,
  closenessOf: Closeness,
  { server, limit, json }: Flags,
  learned?: LearnedWords,
): Promise<void> {
  const closeness: (Float32Array | undefined)[] = [];
  for (const { query } of queries) closeness.push(await closenessOf(query));
  const results = queries.map(({ query, gold }, i) => {
    const ranked = finder.rank(query, {
      server,
      learned,
      closeness: closeness[i],
      limit: Math.max(limit, SCORED_DEPTH),
    });
    return { query, tools: ranked.slice(0, limit).map(toolJson), goldRank: gold && goldRank(gold, ranked) };
  });
  const rates = hitRates(results.map(({ goldRank }) => goldRank).filter((rank) => rank !== undefined));
  if (json) {
    printJson({ results, ...rates });
    return;
  }
  for (const { query, tools, goldRank } of results) {
    const verdict = goldRank === undefined ? '' : goldRank === null ? '  (miss)' : `  (hit at ${goldRank})`;
    const rows = tools.map(({ id }, i) => ['', i + 1, id]);
    print([printable(query) + verdict, ...(rows.length > 0 ? table(rows) : ['  no match'])]);
  }
  if (!rates) return;
  const scored = plural(rates.labelled, 'labelled query', 'labelled queries');
  print(`\nhit@1 ${formatShare(rates.hitAt1, 1)}, hit@5 ${formatShare(rates.hitAt5, 1)} on ${scored}`);
}

function warnOfStrayLabels(queries: readonly Query[], tools: readonly Tool[]): void {
  const names = new Set(tools.flatMap(goldNamesOf));
  const { length } = queries.filter(({ gold }) => gold?.every((name) => !names.has(name)));
  if (length > 0) warn(`the gold of ${plural(length, 'query', 'queries')} names no tool here, and counts as a miss`);
}

export async function run(argv: string[]): Promise<number> {
  const command = withConfigFlags(
    withCallerFlags(
      commandNamed('search')
        .argument('[query...]', "keywords, or a tool's exact name (default: an overview)")
        .option('--from <file>', 'search saved tools and start no server (repeatable)', repeated)
        .option('--server <name>', "only this server; with no query, list its tools' names")
        .option('--limit <n>', 'the most tools for one query', countFlag, 5)
        .option('--queries <file>', 'JSON Lines of {"query", "gold"?}; with gold, gives hit@1 and hit@5')
        .option('--refresh', 'list the servers again instead of trusting the cache')
        .option(...EMBEDDINGS_FLAG)
        .addOption(keepAliveFlag())
        .option('--json', 'print one JSON object'),
    ),
  ).parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  const query = command.args.join(' ').trim();
  if (query && flags.queries) throw new TareError('usage', 'give a query or --queries, not both.');
  const queries = flags.queries === undefined ? undefined : readQueries(flags.queries);

  const config = flags.from ? (optionalConfig(flags) ?? defineConfig()) : await trustedConfig(flags);
  const caller = localCaller(config, flags);
  const { catalogs, failures } = flags.from
    ? savedCatalogs(flags.from)
    : await (flags.keepAlive ? keptCatalogs(flags, flags.keepAlive) : liveCatalogs(config, flags));
  const catalog = buildCatalog(catalogs, config);
  const tools = visibleTools(config, caller, catalog.tools);
  const finder = createFinder(tools, catalog.servers);
  const { server, limit } = flags;
  if (server !== undefined) checkServer(server, tools, failures);

  if (queries) warnOfStrayLabels(queries, tools);
  const meaning = query || queries ? await meaningOf(config, flags) : undefined;
  const learned = flags.from ? undefined : await learnedBy(caller, config).catch(() => undefined);
  const closenessOf: Closeness = (text) => meaning?.closeness(tools, text.slice(0, LONGEST_QUERY), true);
  if (queries || (flags.json && query))
    await printRankings(queries ?? [{ query }], finder, closenessOf, flags, learned);
  else if (flags.json) {
    const all = tools.filter((tool) => (server ?? tool.server) === tool.server);
    printJson({ results: [{ query, tools: all.map(toolJson) }] });
  } else {
    const code = runsPrograms(listingSettings(config, caller.role));
    print(
      finder
        .answer({ query, server, limit, learned, closeness: await closenessOf(query) }, { code, failures })
        .text.split('\n')
        .map(printable),
    );
  }
  meaning?.close();
  return catalogs.length === 0 && failures.size > 0 ? 1 : 0;
}
