// One file with tare's edits reversed, and the person's own left as they are.
import { applyReplacement, type Edit, isHollow, sameJson } from '../../config/edit/edit.ts';
import { decodeText, encodeText } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, type Json, valueAt } from '../../core/json.ts';
import { hashBytes, type SavedFile } from './backups.ts';
import { isSo } from './change-status.ts';
import { dataOf, editBytes, sourceOf } from './changes.ts';
import type { MovedEntry } from './still-needed.ts';

function reverse(edit: Edit, original: Json, current: Json, path: string, force = false): Edit[] {
  const { keys } = edit;
  // What was so before tare came is the user's own.
  if ((edit.op === 'append' || edit.op === 'drop') && isSo(edit, original)) return [];
  if (edit.op === 'append') return [{ ...edit, op: 'drop' }];
  if (edit.op === 'drop') return [{ ...edit, op: 'append' }];
  const [was, is, left] = [valueAt(original, keys), valueAt(current, keys), edit.op === 'set' ? edit.value : undefined];
  if (sameJson(is, was) || (edit.op === 'set' && is === undefined)) return [];
  if (!sameJson(is, left) && !force) {
    const reason = `${keys.join('.')} has been edited since tare wrote it, and undo would lose that edit. --force takes it back all the same.`;
    throw new TareError('conflict', reason, { path });
  }
  return [was === undefined ? { op: 'remove', keys } : { op: 'set', keys, value: was }];
}

/** The tables and lists that were made to hold our keys, and now hold nothing. */
function emptied(edits: readonly Edit[], original: Json, current: Json): Edit[] {
  return edits
    .flatMap(({ keys }) => keys.map((_, i) => keys.slice(0, i + 1)))
    .filter((keys) => valueAt(original, keys) === undefined && isHollow(valueAt(current, keys)))
    .map((keys) => ({ op: 'remove', keys }));
}

/** A file of prose that was edited since, with each passage back in its place. A file that tare made is gone. */
function takeBackPassages(file: SavedFile, bytes: Uint8Array, force = false): Uint8Array | undefined {
  const { path, format, before, replacements = [] } = file;
  const refusal = (lost: string) =>
    new TareError('conflict', `has been edited since tare wrote it, and ${lost}. --force takes it back all the same.`, {
      path,
    });
  if (before === null && !force) throw refusal('undo would delete it with that edit');
  if (before === null) return undefined;
  const content = decodeText(bytes);
  let { text } = content;
  for (const { from, to } of replacements.toReversed()) {
    if (text.includes(from)) continue;
    if (text.includes(to)) text = applyReplacement({ path, format, text }, { from: to, to: from });
    else if (force) text = `${text}\n${from}`;
    else throw refusal('the place of a moved section is gone');
  }
  return encodeText({ ...content, text });
}

/** The bytes that a file had, if nobody has touched it since. Else its bytes less our part. */
export function takeBack(
  file: SavedFile,
  bytes: Uint8Array | undefined,
  moved: readonly MovedEntry[],
  force?: boolean,
): Uint8Array | undefined {
  const saved = file.before === null ? undefined : Buffer.from(file.before, 'base64');
  if (hashBytes(bytes) === file.after) return saved;
  // A memory file that is gone comes back, since the skill that goes may hold the last copy of its section.
  if (file.format === 'text') return bytes ? takeBackPassages(file, bytes, force) : saved;
  if (!bytes) return undefined;
  const read = (content: Uint8Array | undefined) => dataOf(file, content);
  const [original, current] = [read(saved), read(bytes)];
  let reversed = bytes;
  let data = current;
  for (const edit of file.edits.toReversed()) {
    // A table that was set, and then got more keys, is judged once those are gone.
    if (edit.op === 'set' && isObject(edit.value)) data = read(reversed);
    reversed = editBytes({ ...file, edits: reverse(edit, original, data, file.path, force) }, reversed);
  }
  // An entry that init switched off may have been deleted since, which left tare.yaml with the server's only copy.
  const restored = moved
    .filter(({ keys }) => valueAt(current, keys) === undefined)
    .map(({ keys, value }): Edit => ({ op: 'set', keys, value }));
  reversed = editBytes({ ...file, edits: restored }, reversed);
  const rest = editBytes({ ...file, edits: emptied(file.edits, original, read(reversed)) }, reversed);
  return !saved && /^\s*(?:\{\s*\}\s*)?$/.test(sourceOf(file, rest).text) ? undefined : rest;
}
