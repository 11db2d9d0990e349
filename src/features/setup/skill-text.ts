// A role's tools as a skill: a short SKILL.md that routes, and the signatures in references.

import { clipped, firstSentence } from '../../catalog/prose.ts';
import { type Topic, topicsOf } from '../../catalog/server-topics.ts';
import { signatureWithin } from '../../catalog/signature.ts';
import { sumBy } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerCatalog, Tool } from '../../core/tools.ts';
import type { Counter } from '../../tokens/counter.ts';

/** With its front matter, a skeleton stays within a skill's budget. */
const SKELETON_TOKENS = 2800;
const INSTRUCTION_TOKENS = 500;
const REFERENCE_TOKENS = 3000;
const MOST_USED = 5;
const SIGNATURE_CHARACTERS = 4000;
/** A word that more of a server's names hold tells none of them apart. */
const MOST_SHARED = 0.6;

export interface SkillSubject {
  tools: readonly Tool[];
  servers: readonly ServerCatalog[];
  /** Calls so far, by id. */
  calls: ReadonlyMap<string, number>;
  /** The flags of each command. */
  flags: string;
  /** Set where a path among them starts at the project's root. */
  fromRoot: boolean;
  counter: Counter;
}

const topicsIn = (tools: readonly Tool[]): Topic[] =>
  [...groupBy(tools, ({ server }) => server)].flatMap(([server, own]) => topicsOf(server, own));

/** A server's tools by the commonest word of each name. Those that share none come last, together. */
function familiesOf(server: string, tools: readonly Tool[]): Tool[][] {
  const left = new Set(tools);
  const families: Tool[][] = [];
  for (const topic of topicsOf(server, tools)) {
    const family = topic.tools.filter((tool) => left.has(tool));
    if (family.length < 3 || topic.tools.length > tools.length * MOST_SHARED) continue;
    families.push(family);
    for (const tool of family) left.delete(tool);
  }
  return left.size > 0 ? [...families, [...left]] : families;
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
  const used = (some: readonly Tool[]) => sumBy(some, ({ id }) => calls.get(id) ?? 0);
  const taken = new Set(['instructions', 'index']);
  return [...groupBy(tools, ({ server }) => server)]
    .flatMap(([server, own]) => familiesOf(server, own))
    .sort((a, b) => used(b) - used(a))
    .flatMap((own) => {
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
        const words = topicsIn(page).map(({ word }) => word);
        const topic = [page[0]?.server, ...words.slice(0, 2)].join(' ');
        const stem = topic.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-');
        let name = stem;
        for (let n = 2; taken.has(name); n++) name = `${stem}-${n}`;
        taken.add(name);
        return { topic: plain(topic), path: `references/${name}.md`, tools: page };
      });
    });
}

/** How much a row says of each tool: its purpose in so many characters, and its name, which its reference has too. */
interface RowDetail {
  characters: number;
  named: boolean;
}

const WHOLE_ROWS: RowDetail = { characters: 140, named: true };
const ROW_DETAILS = [
  WHOLE_ROWS,
  { characters: 100, named: true },
  { characters: 70, named: true },
  { characters: 100, named: false },
  { characters: 60, named: false },
];

function routingTable(references: readonly Reference[], { characters, named }: RowDetail): string {
  const isOneServer = new Set(references.map(({ tools }) => tools[0]?.server)).size === 1;
  const rows = references.map(({ path, tools }) => {
    const entries = tools.map(({ id, definition, description }) => {
      const name = plain(isOneServer ? definition.name : id);
      const purpose = clipped(plain(firstSentence(description)).replace(/ ?\.?$/, ''), characters);
      return purpose && named ? `${name}: ${purpose}` : purpose || name;
    });
    return `| ${entries.join('; ')} | ${path} |`;
  });
  return ["| Tools, and what they are for | Read, in this skill's folder |", '|-|-|', ...rows].join('\n');
}

export function describeSkill({ tools, servers }: SkillSubject): string {
  const topics = topicsIn(tools).sort((a, b) => b.tools.length - a.tools.length);
  const names = [...new Set(tools.map(({ server }) => server))];
  const opening = servers.length === 1 ? firstSentence(servers[0]?.instructions ?? '') : '';
  // Instructions may open with a table or a list, of which a part says nothing.
  const purpose = opening.length <= 200 && /[.。]$/.test(opening) ? plain(opening) : '';
  const concerns =
    topics.length > 0 ? [...new Set(topics.map(({ word }) => word))] : tools.map(({ definition }) => definition.name);
  return `Calls the tools of ${plain(names.join(', ')).slice(0, 200)} from the shell. ${purpose && `${purpose} `}Use when a task concerns: ${plain(concerns.slice(0, 12).join(', ')).slice(0, 400)}.`;
}

/** The text of each file, by its path in the skill. That of SKILL.md has no front matter. */
export function skillFiles(subject: SkillSubject): Map<string, string> {
  const { tools, servers, calls, flags, fromRoot, counter } = subject;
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
      fromRoot && "Run these commands in the project's root folder.",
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
  const fitting = ROW_DETAILS.map((detail) => skeleton(routingTable(references, detail))).find(
    (text) => counter.count(text) <= SKELETON_TOKENS,
  );
  if (!fitting) files.set('references/index.md', routingTable(references, WHOLE_ROWS));
  return files.set(
    'SKILL.md',
    fitting ?? skeleton('[references/index.md](references/index.md) says what each tool is for, and names its file.'),
  );
}
