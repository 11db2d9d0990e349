import { dirname, relative, resolve } from 'node:path';
import type { Config } from '../../../config/load.ts';
import { TareError } from '../../../core/errors.ts';
import { readTextFile } from '../../../core/files.ts';
import type { Finding, Severity } from '../../../core/findings.ts';
import { matchesGlob } from '../../../core/globs.ts';
import { lineFinder } from '../../../core/lines.ts';
import { foldersUpward } from '../../../core/locations.ts';
import { nearestNames } from '../../../core/nearest.ts';
import { parseDocument } from '../../../skills/document.ts';
import { withoutCodeSpans } from '../../../skills/links.ts';
import { isMarkdown } from '../../../skills/references/file-index.ts';

type Level = Severity | 'off';

/** A comment that sets rules: for one line, or with no `line` for the whole file. The rule `*` is every rule. */
interface Directive {
  line?: number;
  levels: Map<string, Level>;
}

const LEVELS: readonly Level[] = ['error', 'warn', 'info', 'off'];
const DIRECTIVE = /(?:<!--|#|\/\/)[ \t]*tare-(disable|set)(-line|-next-line)?(?![\w-])(.*?)(?:-->|$)/gm;

/** The file's text less its code, where a directive is only an example. */
function commentable(path: string): string {
  try {
    const { text } = readTextFile(path);
    if (!text.includes('tare-')) return '';
    if (!isMarkdown(path)) return text;
    const { unfenced, frontMatter } = parseDocument(text);
    return text.slice(0, frontMatter.bodyStart) + withoutCodeSpans(unfenced).slice(frontMatter.bodyStart);
  } catch (error) {
    if (error instanceof TareError) return '';
    throw error;
  }
}

function directivesIn(path: string): Directive[] {
  const text = commentable(path);
  const lineOf = lineFinder(text);
  return [...text.matchAll(DIRECTIVE)].map(({ 1: verb, 2: scope, 3: rest = '', index }) => {
    // ` -- ` opens a reason, which is for people.
    const words = rest
      .replace(/\s--\s.*/, '')
      .split(/[\s,]+/)
      .filter(Boolean);
    const levels = (words.length === 0 ? ['*'] : words).flatMap((word): [string, Level][] => {
      const [rule = '', written] = word.split('=');
      const level = verb === 'disable' ? 'off' : LEVELS.find((known) => known === written);
      return level ? [[rule, level]] : [];
    });
    const next = scope === '-next-line' ? text.slice(index).search(/[\r\n][ \t]*\S|$/) + 1 : 0;
    return { line: scope ? lineOf(index + next) : undefined, levels: new Map(levels) };
  });
}

/** Whether `lint.ignore` lists a path or a folder that holds it. */
export function ignoredBy(config: Config | undefined): (path: string) => boolean {
  const patterns = (config?.lint.ignore ?? []).map((pattern) => pattern.replace(/^\.\/|\/\**$/g, ''));
  if (!config || patterns.length === 0) return () => false;
  const globs = patterns
    .flatMap((pattern) => [pattern, pattern.replace(/^\*\*\//, '')])
    .flatMap((glob) => [glob, `${glob}/*`]);
  return (path) => {
    const fromConfig = relative(config.dir, path).replaceAll('\\', '/');
    return globs.some((glob) => matchesGlob(glob, fromConfig));
  };
}

/** Throws `bad-config` for a key of `lint.rules` that names no rule. */
export function checkRuleNames(config: Config, known: readonly string[]): void {
  const unknown = [...config.lint.rules.keys()].find((rule) => !known.includes(rule));
  if (unknown === undefined) return;
  const [nearest] = nearestNames(unknown, known);
  const next = nearest ? `Did you mean ${nearest}?` : '`tare lint --rules` lists them.';
  throw new TareError(
    'bad-config',
    `there is no lint rule ${unknown}. ${next}`,
    config.placeOf(['lint', 'rules', unknown]),
  );
}

/**
 * The findings at the levels that their owner set, less those that are off. The nearest setting wins: the line's, the
 * file's, that of the SKILL.md above it (one of `skillFiles`), then the config's.
 */
export function applySettings<Found extends Finding>(
  findings: readonly Found[],
  skillFiles: readonly string[],
  config?: Config,
): Found[] {
  const isIgnored = ignoredBy(config);
  const skillIn = new Map(skillFiles.map((path) => [dirname(resolve(path)), resolve(path)]));
  const read = new Map<string, Directive[]>();
  function levelIn(path: string | undefined, rule: string, line?: number): Level | undefined {
    if (path === undefined) return undefined;
    if (!read.has(path)) read.set(path, directivesIn(path));
    const here = read.get(path)?.filter((directive) => directive.line === line) ?? [];
    return here.map(({ levels }) => levels.get(rule) ?? levels.get('*')).findLast(Boolean);
  }

  return findings.flatMap((finding) => {
    const { rule, line } = finding;
    const path = finding.path && resolve(finding.path);
    if (path && isIgnored(path)) return [];
    const skill =
      path &&
      foldersUpward(dirname(path))
        .map((folder) => skillIn.get(folder))
        .find(Boolean);
    const level =
      levelIn(path, rule, line) ??
      levelIn(path, rule) ??
      levelIn(skill, rule) ??
      config?.lint.rules.get(rule) ??
      finding.severity;
    return level === 'off' ? [] : { ...finding, severity: level };
  });
}
