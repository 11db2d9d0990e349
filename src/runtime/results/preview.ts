import { isObject, type Json, stringifyJson } from '../../core/json.ts';

/** How much of a value a sample keeps, from generous to bare. */
const SAMPLINGS = [
  { items: 10, keys: 60, characters: 1200, depth: 8 },
  { items: 5, keys: 40, characters: 300, depth: 6 },
  { items: 3, keys: 30, characters: 120, depth: 5 },
  { items: 2, keys: 20, characters: 60, depth: 4 },
  { items: 1, keys: 12, characters: 30, depth: 3 },
  { items: 1, keys: 6, characters: 12, depth: 2 },
];
type Sampling = (typeof SAMPLINGS)[number];

const isLowSurrogate = (text: string, at: number) => (text.charCodeAt(at) & 0xfc00) === 0xdc00;

/** The longest start of a text within a number of UTF-8 bytes. */
function head(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text.slice(0, bytes + 1), new Uint8Array(Math.max(0, bytes)));
  return text.slice(0, read);
}

function tail(text: string, bytes: number): string {
  let start = Math.max(0, text.length - bytes);
  for (
    let over = Buffer.byteLength(text.slice(start)) - bytes;
    over > 0;
    over = Buffer.byteLength(text.slice(start)) - bytes
  ) {
    start += Math.ceil(over / 3);
  }
  return text.slice(isLowSurrogate(text, start) ? start + 1 : start);
}

function sample(value: Json, sampling: Sampling, depth = 0): Json {
  const { items, keys, characters } = sampling;
  if (typeof value === 'string') {
    if (value.length <= characters * 1.25 + 30) return value;
    // A text at the top, such as a command's output, often ends with what matters.
    const end = depth <= 1 ? ` …${tail(value, Math.floor(characters / 4))}` : '';
    return `${head(value, characters)}… ${value.length} characters in all${end}`;
  }
  if (Array.isArray(value)) {
    const shown = value.slice(0, depth < sampling.depth ? items : 0).map((item) => sample(item, sampling, depth + 1));
    return shown.length < value.length ? [...shown, `… ${value.length} items in all`] : shown;
  }
  if (!isObject(value)) return value;
  const names = Object.keys(value);
  const shown = names
    .slice(0, depth < sampling.depth ? keys : 0)
    .map((name) => [name, sample(value[name] ?? null, sampling, depth + 1)]);
  return Object.fromEntries(shown.length < names.length ? [...shown, ['…', `${names.length} keys in all`]] : shown);
}

function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < text.length - 1; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

/** Whole lines where the cut would otherwise lose little. */
function headAndTail(text: string, bytes: number): string {
  const gap = `\n… ${countLines(text)} lines in all …\n`;
  const room = Math.max(0, bytes - Buffer.byteLength(gap));
  const [first, last] = [head(text, Math.floor(room * 0.7)), tail(text, Math.floor(room * 0.3))];
  const [firstEnd, lastStart] = [first.lastIndexOf('\n'), last.indexOf('\n') + 1];
  return `${firstEnd > first.length / 2 ? first.slice(0, firstEnd) : first}${gap}${lastStart < last.length / 2 ? last.slice(lastStart) : last}`;
}

/** The shape of a result in at most `bytes`: a sample of its JSON value with true counts, else its head and tail. */
export function preview(text: string, value: Json | undefined, bytes: number): string {
  if (value !== undefined) {
    for (const sampling of SAMPLINGS) {
      const shown = stringifyJson(sample(value, sampling));
      if (Buffer.byteLength(shown) <= bytes) return shown;
    }
  }
  return headAndTail(text, bytes).toWellFormed();
}
