import { groupBy } from '../../core/group-by.ts';
import type { ServerCatalog, Tool } from '../../core/tools.ts';
import { byCodeUnits, clipped, firstSentence, headedInstructions, oneLine } from '../prose.ts';
import { signature, signatureWithin } from '../signature.ts';

export interface AnswerContext {
  /** Signatures are written for `run_code`. */
  code?: boolean;
  /** Why servers that the caller might use have no tools, by name. */
  failures?: ReadonlyMap<string, string>;
  /** The keys and types of results that this caller has had, by tool. */
  shapes?: ReadonlyMap<string, string>;
  /** The servers whose long instructions this caller has had. An answer adds to it. Without it, they are only pointed to. */
  told?: Set<string>;
}

/** In bytes: about 250 tokens. */
const BEST_HIT_LENGTH = 1000;
/** In bytes for each match, so that five come to under 400 tokens. */
const ROOM_FOR_A_MATCH = 280;
const SUMMARY_LENGTH = 80;
/** Instructions up to this length come with every answer. */
const SHORT_INSTRUCTIONS = 300;
/** Longer ones come once, with no more room than Claude Code gives them. */
const INSTRUCTIONS_LENGTH = 4096;
const NAMES_IN_OVERVIEW = 6;

/** A few of many, from all over the list, since neighbours by name are much alike. */
const spread = <Item>(items: readonly Item[], most: number): Item[] =>
  items.filter((_, i) => Math.floor((i * most) / items.length) !== Math.floor(((i - 1) * most) / items.length));

const paragraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n\n');
const countOf = ({ length }: readonly Tool[]) => `${length} ${length === 1 ? 'tool' : 'tools'}`;
const bareNames = (tools: readonly Tool[]) => tools.map(({ definition }) => oneLine(definition.name)).join(', ');

/** The texts that `search_tools` answers with. */
export function answerWriter(tools: readonly Tool[], servers: readonly ServerCatalog[], context: AnswerContext) {
  const { code = false, failures = new Map<string, string>() } = context;
  const toolsOf = groupBy(tools, ({ server }) => server);

  // Dots in names can give two tools one id; the wire name is always one tool's alone.
  const optionsFor = (tool: Tool) => ({
    code,
    seenResult: context.shapes?.get(tool.id),
    name: tools.some((other) => other.id === tool.id && other !== tool) ? tool.wireName : tool.id,
  });

  function instructionsOf(server: string, length = Number.POSITIVE_INFINITY): string | undefined {
    const instructions = servers.find((each) => each.server === server)?.instructions?.trim();
    if (!instructions) return undefined;
    const rest = instructions.length > length ? '\n(Shortened. Give `server` alone to get all of them.)' : '';
    return headedInstructions(server, clipped(instructions, length)) + rest;
  }

  function instructionsBeside(server: string): string | undefined {
    const length = servers.find((each) => each.server === server)?.instructions?.trim().length ?? 0;
    if (length > SHORT_INSTRUCTIONS && (context.told?.has(server) ?? true))
      return `${server} has instructions of its own. If you do not have them, give \`server\` alone.`;
    context.told?.add(server);
    return instructionsOf(server, INSTRUCTIONS_LENGTH);
  }

  const failed = () =>
    [...failures]
      .map(([server, reason]) => `The server ${server} is not available: ${clipped(oneLine(reason), 200)}`)
      .join('\n');

  function overview(): string {
    const lines = [...toolsOf]
      .sort(([a], [b]) => byCodeUnits(a, b))
      .map(([server, its]) => {
        const more = its.length > NAMES_IN_OVERVIEW ? ', …' : '';
        return `${server} (${countOf(its)}): ${bareNames(spread(its, NAMES_IN_OVERVIEW))}${more}`;
      });
    const next = 'Search by keywords, or give `server` alone for all its names.';
    return paragraphs(lines.length > 0 ? `${lines.join('\n')}\n${next}` : 'There are no tools.', failed());
  }

  function names(server: string): string {
    const its = toolsOf.get(server) ?? [];
    const next = `Search for ${server}.NAME to get a tool's definition.`;
    return paragraphs(`${server} has ${countOf(its)}: ${bareNames(its)}\n${next}`, instructionsOf(server));
  }

  /** Brief signatures. The last give way to an id and a summary, until all fit into `room` bytes. */
  function inBrief(matches: readonly Tool[], room: number): string[] {
    const lines = matches.map((tool) => signature(tool, { ...optionsFor(tool), detail: 'brief' }));
    for (const [i, tool] of [...matches.entries()].reverse()) {
      if (Buffer.byteLength(lines.join('\n')) <= room) break;
      const short = `${optionsFor(tool).name}: ${clipped(firstSentence(tool.description), SUMMARY_LENGTH)}`;
      if (short.length < (lines[i]?.length ?? 0)) lines[i] = short;
    }
    return lines;
  }

  /** Tools that were named come whole. Without any, the best match comes with its parameters' descriptions. */
  function hits(named: readonly Tool[], matches: readonly Tool[], isWeak = false): string {
    const best = named.length === 0 ? matches[0] : undefined;
    const others = best ? matches.slice(1) : matches;
    const fitted = best && signatureWithin(best, BEST_HIT_LENGTH, optionsFor(best));
    const detailed = new Set((best ? [best] : named).map(({ server }) => server));
    return paragraphs(
      isWeak &&
        'Weak match: these may not do what you want. If not, try other words, in English too, or give `server` alone for its names.',
      ...named.map((tool) => signature(tool, { ...optionsFor(tool), detail: 'full' })),
      fitted && `${fitted.text}${fitted.whole ? '' : '\n(Shortened. Search for its id to get all of it.)'}`,
      others.length > 0 &&
        [
          'Other matches, in brief (search for an id to get all of it):',
          ...inBrief(others, Math.max(matches.length, 5) * ROOM_FOR_A_MATCH - Buffer.byteLength(fitted?.text ?? '')),
        ].join('\n'),
      ...[...detailed].map(instructionsBeside),
      failures.size > 0 && `Not searched, since not available: ${[...failures.keys()].join(', ')}.`,
    );
  }

  function noSuchServer(name: string, nearest: readonly string[]): string {
    if (failures.has(name)) return overview();
    const guess = nearest.length > 0 ? ` Did you mean ${nearest.join(' or ')}?` : '';
    return paragraphs(`There is no server "${name}".${guess}`, overview());
  }

  const noMatch = (server: string | undefined) =>
    paragraphs('No tool matches. Try other words, in English too.', server ? names(server) : overview());

  return { toolsOf, overview, names, hits, noSuchServer, noMatch };
}
