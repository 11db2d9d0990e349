import { isSecretName, maskText, secretsInWords } from '../../core/secrets.ts';
import type { ServerLaunch } from '../../core/source.ts';

const secretValues = (table: Iterable<[string, string]>): string[] =>
  [...table].flatMap(([name, value]) => (isSecretName(name) ? value : []));

/** The secrets that a server is handed, longest first: those that its launch names as such, and any of `known`. */
export function secretsOfLaunch(launch: ServerLaunch, known: readonly string[] = []): string[] {
  const table = launch.transport === 'stdio' ? launch.env : launch.headers;
  const texts = [
    ...Object.values(table),
    ...(launch.transport === 'stdio' ? [launch.command, ...launch.args] : [launch.url]),
  ];
  const secrets = [
    ...secretValues(Object.entries(table)),
    ...(launch.transport === 'stdio' ? [] : [launch.oauth?.clientSecret ?? '']),
    ...secretsInWords(texts),
    ...known.filter((secret) => texts.some((text) => text.includes(secret))),
  ].map((secret) => secret.replace(/^(?:Bearer|Basic) /i, ''));
  return [...new Set(secrets)].filter(Boolean).sort((a, b) => b.length - a.length);
}

const LONGEST_LINE = 700;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds terminal escape sequences
const COLOUR = /\x1b\[[\d;]*[A-Za-z]/g;

/** A text that quotes a server, as one short line with no secret and nothing that a terminal would obey. */
export function safeLine(text: string, secrets: readonly string[]): string {
  const line = maskText(text.replace(COLOUR, ''), secrets)
    .replace(/[\s\p{Cc}\u202A-\u202E\u2066-\u2069]+/gu, ' ')
    .trim();
  if (line.length <= LONGEST_LINE) return line;
  return `${line.slice(0, LONGEST_LINE / 2)} … ${line.slice(-LONGEST_LINE / 2)}`.toWellFormed();
}
