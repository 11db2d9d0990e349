import { posix } from 'node:path';

/** A skill's files, by each way that a text may name them. Paths are from the skill's folder, and keys are folded. */
export interface FileIndex {
  skillName: string;
  files: readonly string[];
  byPath: Map<string, string[]>;
  byName: Map<string, string[]>;
  /** By base name less its extension, in its own letter case. */
  byStem: Map<string, string[]>;
  /** By path less its extension. */
  byStemPath: Map<string, string[]>;
  /** All files below a folder, by its path and by each ending of its path. */
  byFolder: Map<string, string[]>;
  /** Finds the places where a file's name could end. */
  nameEnd: RegExp;
  nameLengths: number[];
}

export const fold = (path: string): string => path.normalize().toLowerCase();

/** Gate 2 holds for these folders. */
export const isOnDemandFile = (path: string): boolean => /^(?:references|steps)\//i.test(path);

export const isMarkdown = (path: string): boolean => /\.(?:md|mdx|mdc|markdown)$/i.test(path);

export const isScript = (path: string): boolean =>
  /\.(?:py|sh|bash|zsh|[cm]?[jt]s|rb|pl|php|ps1|go|rs|r|lua|swift|bat)$|^(?:scripts|bin)\/[^.]+$/i.test(path);

/** `a/b/c`, `b/c` and `c`. */
export const endingsOf = (path: string): string[] => path.split('/').map((_, i, all) => all.slice(i).join('/'));

const withoutExtension = (path: string) => path.slice(0, path.length - posix.extname(path).length);

function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? [] : [...endingsOf(folder), ...foldersOf(folder)];
}

export function indexFiles(skillName: string, files: readonly string[]): FileIndex {
  const by = (keysOf: (path: string) => string[]) => {
    const table = new Map<string, string[]>();
    for (const file of files) {
      for (const key of new Set(keysOf(file.normalize()))) {
        if (!table.get(key)?.push(file)) table.set(key, [file]);
      }
    }
    return table;
  };
  const byName = by((path) =>
    [posix.basename(path), encodeURI(posix.basename(path)), posix.basename(path).replaceAll(' ', '%20')].map(fold),
  );
  const extensions = new Set(
    files.map((file) => posix.extname(file).slice(1)).filter((ending) => /^\w+$/.test(ending)),
  );
  return {
    skillName,
    files,
    byPath: by((path) => [fold(path)]),
    byName,
    byStem: by((path) => [withoutExtension(posix.basename(path))]),
    byStemPath: by((path) => [fold(withoutExtension(path))]),
    byFolder: by((path) => foldersOf(fold(path))),
    nameEnd: new RegExp(`\\.(?:${['md', ...extensions].join('|')})(?![a-z\\d])`, 'gi'),
    nameLengths: [...new Set([...byName.keys()].map(({ length }) => length))],
  };
}

/** The paths that a reference may mean: from its own file, and from the skill's folder. */
export const readingsOf = (written: string, from: string): string[] => [
  ...new Set([posix.join(posix.dirname(from), written), posix.normalize(written)]),
];
