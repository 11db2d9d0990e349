import { hashJson } from '../core/json.ts';
import { OWN_TOOLS } from '../core/tools.ts';

/** Leaves room for a host's own prefix within the 64 characters that the strictest API takes. */
const LONGEST = 50;
const LEGAL = /^[A-Za-z_][A-Za-z0-9_-]*$/;
const SHORTEST_SERVER = 10;

export interface Nameable {
  server: string;
  name: string;
  prefix: boolean;
}

const legalised = (text: string) =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^A-Za-z0-9_-]+/g, '_');

/** As much of both names as fits, and a hash of the two, so that it depends on no other tool. */
function hashedName({ server, name, prefix }: Nameable, digits: number): string {
  const room = LONGEST - digits - 1;
  const tool = legalised(name);
  const head = prefix ? `${legalised(server).slice(0, Math.max(SHORTEST_SERVER, room - tool.length - 3))}__` : '';
  const readable = `${head}${tool}`.replace(/^(?=[\d-])/, '_').slice(0, room);
  return `${readable}_${hashJson([server, name]).slice(0, digits)}`;
}

function plainName(tool: Nameable): string {
  const name = tool.prefix ? `${tool.server}__${tool.name}` : tool.name;
  return name.length <= LONGEST && LEGAL.test(name) ? name : hashedName(tool, 6);
}

/** What tools take in turn for as long as their name is another's too. */
const FALLBACKS: ((tool: Nameable) => string)[] = [
  (tool) => plainName({ ...tool, prefix: true }),
  (tool) => hashedName({ ...tool, prefix: true }, 6),
  (tool) => hashedName({ ...tool, prefix: true }, 32),
];

/** A name for each tool, in the same order. All who want one name give it up, so their order never matters. */
export function wireNames(tools: readonly Nameable[]): string[] {
  const named = tools.map((tool) => ({ tool, name: plainName(tool), tries: 0 }));
  for (let changed = true; changed; ) {
    changed = false;
    const users = new Map<string, number>(OWN_TOOLS.map((name) => [name, 1]));
    for (const { name } of named) users.set(name, (users.get(name) ?? 0) + 1);
    for (const entry of named) {
      const fallback = FALLBACKS[entry.tries];
      if (users.get(entry.name) === 1 || !fallback) continue;
      entry.name = fallback(entry.tool);
      entry.tries++;
      changed = true;
    }
  }
  return named.map(({ name }) => name);
}
