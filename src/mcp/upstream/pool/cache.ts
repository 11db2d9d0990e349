import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../core/crypto.ts';
import { writeFileAtomic } from '../../../core/files.ts';
import { asObject, hashJson, type Json, type JsonObject, parseJson, stringifyJson } from '../../../core/json.ts';
import type { Era } from '../../wire/protocol.ts';
import { fromLines, type Listed, toLines } from './listed-lines.ts';

const VERSION = 1;

export interface CachedCatalog {
  /** Absent where nothing is cached for this very launch. */
  listed?: Listed;
  era?: Era;
  /** The time limit within which this very launch last failed to list anything. */
  missedMs?: number;
  /** Outlives a change of the launch. */
  seenAsWrite: readonly string[];
}

export interface CatalogCache {
  read(): CachedCatalog;
  /** Throws where the file cannot be written. */
  write(remembered: CachedCatalog): void;
}

// Compact JSON never holds a raw tab. So tabs can fence a placeholder.
const PLACEHOLDER = /\t\w+\t/g;
const SHORTEST_HIDDEN = 6;

/**
 * One server's file: a line of JSON that describes it, then lines with what the server listed.
 * They count only while `identity` is the same and their checksum holds.
 * A secret that the server repeats there is stored as a placeholder, and filled in again from the launch.
 */
export function catalogCache(
  folder: string,
  server: string,
  identity: unknown,
  secrets: readonly string[],
): CatalogCache {
  const path = join(folder, 'catalogs', `${hashJson(server).slice(0, 16)}.jsonl`);
  // Long enough to notice an edit, and too short to confirm a guess at a secret.
  const fingerprint = hashJson(identity).slice(0, 10);
  const spellings = new Map(
    secrets
      .filter((secret) => secret.length >= SHORTEST_HIDDEN)
      .map((secret) => [`\t${hashJson(secret).slice(0, 5)}\t`, JSON.stringify(secret).slice(1, -1)]),
  );

  function parts(): { header: JsonObject; body: Buffer } {
    const bytes = readFileSync(path);
    const lineEnd = bytes.indexOf('\n');
    const header: Json = JSON.parse(bytes.toString('utf8', 0, lineEnd));
    return { header: asObject(header), body: bytes.subarray(lineEnd + 1) };
  }

  function listedIn(body: Buffer, { checksum, placeholders, bigNumbers }: JsonObject): Listed | undefined {
    const fillable = Array.isArray(placeholders) && placeholders.every((each) => spellings.has(String(each)));
    if (!fillable || checksum !== sha256(body)) return undefined;
    const parse = bigNumbers ? parseJson : JSON.parse;
    return fromLines(body, (line) => parse(line.replace(PLACEHOLDER, (found) => spellings.get(found) ?? found)));
  }

  let newer = false;

  function read(): CachedCatalog {
    const remembered: CachedCatalog = { seenAsWrite: [] };
    try {
      const { header, body } = parts();
      newer = typeof header.version === 'number' && header.version > VERSION;
      if (header.version !== VERSION) return remembered;
      const names = Array.isArray(header.seenAsWrite) ? header.seenAsWrite : [];
      remembered.seenAsWrite = names.filter((name) => typeof name === 'string');
      if (header.launch !== fingerprint) return remembered;
      remembered.era = header.era === 'modern' || header.era === 'legacy' ? header.era : undefined;
      remembered.missedMs = typeof header.missedMs === 'number' ? header.missedMs : undefined;
      remembered.listed = listedIn(body, header);
    } catch {
      // A cache that is missing or damaged is made again from the server.
    }
    return remembered;
  }

  function write({ listed, era, missedMs, seenAsWrite }: CachedCatalog): void {
    if (newer) return;
    const hide = (text: string, [placeholder, secret]: [string, string]) => text.replaceAll(secret, placeholder);
    const body = listed && [...spellings].reduce(hide, toLines(listed));
    const ofBody = body && {
      checksum: sha256(body),
      placeholders: [...new Set(body.match(PLACEHOLDER))],
      bigNumbers: stringifyJson(listed) !== JSON.stringify(listed),
    };
    const header = { version: VERSION, server, launch: fingerprint, era, missedMs, seenAsWrite, ...ofBody };
    writeFileAtomic(path, `${JSON.stringify(header)}\n${body ?? ''}`, 0o600);
  }

  return { read, write };
}
