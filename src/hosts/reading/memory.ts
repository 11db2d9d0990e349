import { dirname } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { tryParseDocument } from '../../skills/document.ts';
import { parseFrontMatter } from '../../skills/front-matter.ts';
import { findImports } from '../../skills/imports.ts';
import { applyEdits } from '../../skills/spans.ts';
import type { MemoryFile, Scope } from '../setup.ts';
import { pathIdentity, resolveFrom } from './places.ts';
import type { Reader } from './reader.ts';

/** The files among these that exist and say something. */
export const memoryAt = (reader: Reader, scope: Scope, ...paths: string[]): MemoryFile[] =>
  paths.flatMap((path) => {
    const text = reader.site.settingsOnly ? undefined : reader.text(path);
    return text?.trim() ? { path, scope, text } : [];
  });

/** Rules are sent without their front matter, which says when they are loaded. */
export const asRules = (files: readonly MemoryFile[], when: (fields: JsonObject) => string | undefined): MemoryFile[] =>
  files.map((file) => {
    const { fields, bodyStart } = parseFrontMatter(file.text);
    return { ...file, sent: file.text.slice(bodyStart), onDemand: when(fields) };
  });

/** The text less the HTML comments that stand as blocks of their own. */
export function withoutComments(text: string): string {
  if (!text.includes('<!--')) return text;
  const comments = tryParseDocument(text)?.blocks.filter(({ kind }) => kind === 'comment') ?? [];
  const rest = (start: number, end: number) => text.slice(start, end).replace(/<!--.*?-->\s*/gs, '');
  return applyEdits(
    text,
    comments.map(({ start, end }) => ({ start, end, text: rest(start, end) })),
  );
}

export interface ImportRules {
  hops: number;
  /** An import in a linked file starts from where the link leads. */
  followsLinks?: true;
  allows(path: string, importer: MemoryFile): boolean;
}

/** Each file, followed by the files that it imports with `@path`. No file comes twice. */
export function withImports(reader: Reader, files: readonly MemoryFile[], rules: ImportRules): MemoryFile[] {
  const seen = new Set<string>();
  function follow(file: MemoryFile, hops: number): MemoryFile[] {
    const identity = pathIdentity(file.path);
    if (seen.has(identity)) return [];
    seen.add(identity);
    const paths = (hops === 0 ? [] : findImports(file.sent ?? file.text))
      .map(({ path }) => resolveFrom(reader.site, dirname(rules.followsLinks ? identity : file.path), path))
      .filter((path) => rules.allows(path, file));
    const imported = memoryAt(reader, file.scope, ...new Set(paths));
    const inherited = { importedBy: file.path, onDemand: file.onDemand, plugin: file.plugin };
    return [file, ...imported.flatMap((inner) => follow({ ...inner, ...inherited }, hops - 1))];
  }
  return files.flatMap((file) => follow(file, rules.hops));
}
