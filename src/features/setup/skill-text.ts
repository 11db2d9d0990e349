// A role's tools as a skill: a short SKILL.md that routes, and the signatures in references.
import { firstSentence } from '../../catalog/prose.ts';
import { signatureWithin } from '../../catalog/signature.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerCatalog, Tool } from '../../core/tools.ts';
import type { Counter } from '../../tokens/counter.ts';

const SKELETON_TOKENS = 2400;
const INSTRUCTION_TOKENS = 500;
const REFERENCE_TOKENS = 3000;
const MOST_USED = 5;
const SIGNATURE_CHARACTERS = 4000;
const VERBS =
  /^(?:api|get|list|create|update|delete|remove|set|add|read|write|search|find|fetch|query|run|post|patch|retrieve|a|an|all|by|to|of|for|from|and)$/;

export interface SkillSubject {
  tools: readonly Tool[];
  servers: readonly ServerCatalog[];
  /** Calls so far, by id. */
  calls: ReadonlyMap<string, number>;
  /** The flags of each command. */
  flags: string;
  counter: Counter;
}

const wordsOf = ({ definition }: Tool) =>
  definition.name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .map((word) => word.replace(/(?<=\w{3}[^su])s$/, ''));

/** Tools by what they act on: the commonest noun of each name, short of one that most of its server's names have. */
function familiesOf(tools: readonly Tool[]): [topic: string, tools: Tool[]][] {
  return [...groupBy(tools, ({ server }) => server)].flatMap(([server, own]) => {
    const counts = groupBy(
      own.flatMap((tool) => [...new Set(wordsOf(tool))]),
      (word) => word,
    );
    const countOf = (word: string) => counts.get(word)?.length ?? 0;
    const isTopic = (word: string) => !VERBS.test(word) && countOf(word) > 2 && countOf(word) <= own.length * 0.6;
    const topicOf = (tool: Tool) =>
      wordsOf(tool)
        .filter(isTopic)
        .sort((a, b) => countOf(b) - countOf(a))[0] ?? 'other';
    const groups = groupBy(own, topicOf);
    const merged = groupBy(own, (tool) => ((groups.get(topicOf(tool))?.length ?? 0) > 1 ? topicOf(tool) : 'other'));
    return [...merged].map(([topic, some]): [string, Tool[]] => [
      merged.size > 1 ? `${server} ${topic}` : server,
      some,
    ]);
  });
}

/** A server's words, in a fence that they cannot end, so that no host takes them for a link, a variable or a command. */
function fenced(text: string, language = ''): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text.replace(/!(?=`)|\$(?=[{\dA])|<(?=!--\s*\/?tare)/g, '$& ')}\n${fence}`;
}

const plain = (text: string) =>
  text
    .replace(/[^\p{L}\p{N}_.,:' -]+/gu, ' ')
    .replace(/ +/g, ' ')
    .trim();
const entryOf = (tool: Tool) => signatureWithin(tool, SIGNATURE_CHARACTERS).text;

interface Reference {
  topic: string;
  path: string;
  tools: Tool[];
}

function referencesOf({ tools, calls, counter }: SkillSubject): Reference[] {
  const used = (some: readonly Tool[]) => some.reduce((sum, { id }) => sum + (calls.get(id) ?? 0), 0);
  const taken = new Set(['instructions', 'index']);
  return familiesOf(tools)
    .sort(([, a], [, b]) => used(b) - used(a))
    .flatMap(([topic, own]) => {
      const pages: Tool[][] = [];
      let size = Number.POSITIVE_INFINITY;
      for (const tool of own.toSorted((a, b) => used([b]) - used([a]))) {
        const tokens = counter.count(entryOf(tool));
        size += tokens;
        if (size > REFERENCE_TOKENS) {
          pages.push([]);
          size = tokens;
        }
        pages.at(-1)?.push(tool);
      }
      return pages.map((page) => {
        const stem = topic.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-');
        let name = stem;
        for (let n = 2; taken.has(name); n++) name = `${stem}-${n}`;
        taken.add(name);
        return { topic: plain(topic), path: `references/${name}.md`, tools: page };
      });
    });
}

function routingTable(references: readonly Reference[], namesShown: number, from = ''): string {
  const rows = references.map(({ topic, path, tools }) => {
    const names = tools.slice(0, namesShown).map(({ definition }) => plain(definition.name));
    const rest = tools.length > names.length ? [`${tools.length - names.length} more`] : [];
    return `| ${topic} | ${[...names, ...rest].join(', ')} | [${path}](${path.slice(from.length)}) |`;
  });
  return ['| For | Tools | Read |', '|-|-|-|', ...rows].join('\n');
}

export function describeSkill({ tools, servers }: SkillSubject): string {
  const topics = familiesOf(tools)
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([topic]) => topic.split(' ').at(-1) ?? '');
  const names = [...new Set(tools.map(({ server }) => server))];
  const purpose = servers.length === 1 ? plain(firstSentence(servers[0]?.instructions ?? '')).slice(0, 200) : '';
  const known = [...new Set(topics)].filter((topic) => topic !== 'other' && !names.includes(topic));
  const concerns = known.length > 0 ? known : tools.map((tool) => wordsOf(tool).join(' '));
  return `Calls the tools of ${plain(names.join(', ')).slice(0, 200)} from the shell. ${purpose && `${purpose} `}Use when a task concerns: ${plain(concerns.slice(0, 12).join(', ')).slice(0, 400)}.`;
}

/** The text of each file, by its path in the skill. That of SKILL.md has no front matter. */
export function skillFiles(subject: SkillSubject): Map<string, string> {
  const { tools, servers, calls, flags, counter } = subject;
  const references = referencesOf(subject);
  const files = new Map(
    references.map(({ topic, path, tools: own }) => [
      path,
      `# ${topic}\n\n${fenced(own.map(entryOf).join('\n\n'), 'ts')}`,
    ]),
  );
  const instructions = servers
    .flatMap(({ server, instructions: text }) =>
      text?.trim() ? `## What ${plain(server)} says\n\n${fenced(text.trim())}` : [],
    )
    .join('\n\n');
  const isLong = counter.count(instructions) > INSTRUCTION_TOKENS;
  if (isLong) files.set('references/instructions.md', instructions);
  const hot = tools
    .filter(({ id }) => calls.has(id))
    .sort((a, b) => (calls.get(b.id) ?? 0) - (calls.get(a.id) ?? 0))
    .slice(0, MOST_USED);
  const skeleton = (routing: string) =>
    [
      `Read a tool's signature below, then call it. Arguments are checked, and a refusal says what to change.`,
      fenced(`tare call SERVER.TOOL '{"name": "value"}' ${flags}`, 'sh'),
      'To chain calls or filter a large result, send a program. Only what it returns is printed.',
      fenced(
        `tare run - ${flags} <<'END'\nconst found = await tools.SERVER.TOOL({ name: 'value' });\nreturn found;\nEND`,
        'sh',
      ),
      `If no row fits, search: \`tare search WORDS\`, with the same flags.`,
      hot.length > 0 &&
        `## The most used\n\n${fenced(hot.map((tool) => signatureWithin(tool, 700).text).join('\n\n'), 'ts')}`,
      `## Where to look\n\n${routing}`,
      isLong
        ? "Before the first call, read [the servers' own instructions](references/instructions.md)."
        : instructions,
    ]
      .filter(Boolean)
      .join('\n\n');
  const fitting = [Number.POSITIVE_INFINITY, 8, 3]
    .map((shown) => skeleton(routingTable(references, shown)))
    .find((text) => counter.count(text) <= SKELETON_TOKENS);
  if (!fitting) files.set('references/index.md', routingTable(references, Number.POSITIVE_INFINITY, 'references/'));
  return files.set(
    'SKILL.md',
    fitting ?? skeleton('[references/index.md](references/index.md) names each tool and its file.'),
  );
}
