import Papa from 'papaparse';
import { TareError } from '../../core/errors.ts';
import { isObject, type Json, tryParseJson } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { columnName } from './metrics.ts';

/** One record of a file, by column name. */
export interface Row {
  line: number;
  cells: ReadonlyMap<string, Json | undefined>;
}

export interface Rows {
  /** A line that could not be read is a row without cells. */
  rows: Row[];
  /** Whether the kind of file settles that `1.234` has a decimal point. */
  pointIsDecimal: boolean;
}

const DELIMITERS = [',', ';', '\t', '|'];

const jsonRow = (value: Json | undefined, line: number): Row => ({
  line,
  cells: new Map(isObject(value) ? Object.entries(value).map(([key, cell]) => [columnName(key), cell]) : []),
});

/** Python writes a missing number as `NaN`, and a person may leave a comma at the end. */
const parseLine = (line: string): Json | undefined =>
  tryParseJson(line) ??
  tryParseJson(line.replace(/,\s*(\}?)$/, '$1').replace(/(":\s*)(?:NaN|-?Infinity)(?=\s*[,}])/g, '$1null'));

function jsonRows(text: string, path: string): Row[] {
  if (/^\s*\[/.test(text)) {
    const list = parseJsonFile(text, path);
    return Array.isArray(list) ? list.map((value, i) => jsonRow(value, i + 1)) : [];
  }
  return text.split('\n').flatMap((line, i) => (line.trim() ? jsonRow(parseLine(line.trim()), i + 1) : []));
}

interface CsvLine {
  line: number;
  fields: string[];
  unclosedQuote: boolean;
}

function csvLines(text: string, delimiter: string, firstLine: number): CsvLine[] {
  const lines: CsvLine[] = [];
  let [line, offset] = [firstLine, 0];
  Papa.parse<string[]>(text, {
    delimiter,
    newline: '\n',
    step({ data, errors, meta }) {
      const fields = data.map((field) => field.trim().replace(/^"(.*)"$/s, '$1'));
      if (fields.some(Boolean)) lines.push({ line, fields, unclosedQuote: errors.length > 0 });
      line += text.slice(offset, meta.cursor).split('\n').length - 1;
      offset = meta.cursor;
    },
  });
  return lines;
}

const isHeader = (fields: readonly string[]): boolean =>
  ['arm', 'task'].every((name) => fields.some((field) => columnName(field) === name));

/** The header is the first line that names `arm` and `task`. It also shows the delimiter, which a title would hide. */
function findHeader(lines: readonly string[], path: string): { index: number; delimiter: string } {
  for (const [index, line] of lines.entries()) {
    const delimiter = DELIMITERS.find((mark) => isHeader(line.replaceAll('"', '').split(mark)));
    if (delimiter) return { index, delimiter };
  }
  throw new TareError('bad-input', 'has no header line with the columns `arm` and `task`, and is not JSON Lines', {
    path,
  });
}

function csvRows(text: string, path: string): Rows {
  const lines = text.split('\n');
  const { index, delimiter } = findHeader(lines, path);
  const [header, ...body] = csvLines(lines.slice(index).join('\n'), delimiter, index + 1);
  const names = header?.fields.map(columnName) ?? [];
  const twice = names.find((name, i) => name && names.indexOf(name) < i);
  if (twice) throw new TareError('bad-input', `has two columns named "${twice}"`, { path, line: index + 1 });
  const rows = body.flatMap(({ line, fields, unclosedQuote }): Row | [] => {
    if (isHeader(fields)) return [];
    const torn = line === lines.length && (unclosedQuote || fields.length < names.length);
    if (torn) return { line, cells: new Map() };
    if (unclosedQuote) throw new TareError('bad-input', 'a quote is not closed where its cell ends', { path, line });
    if (fields.slice(names.length).some(Boolean)) {
      const reason = `has ${fields.length} cells, but the header has ${names.length}. Quote each cell that holds "${delimiter}".`;
      throw new TareError('bad-input', reason, { path, line });
    }
    return { line, cells: new Map(names.map((name, i) => [name, fields[i]])) };
  });
  return { rows, pointIsDecimal: delimiter !== ';' };
}

/** Reads JSON Lines, a JSON array, or CSV with any usual delimiter. */
export function parseRows(written: string, path: string): Rows {
  const text = written.replace(/\r\n?/g, '\n').replaceAll('\uFEFF', '');
  if (!text.trim()) throw new TareError('bad-input', 'is empty', { path });
  if (text.startsWith('PK\x03\x04'))
    throw new TareError('bad-input', 'is a workbook or an archive. Save it as CSV.', { path });
  const isJson = /^\s*\[\s*[{\]]/.test(text) || /^[ \t]*\{\s*"/m.test(text);
  return isJson ? { rows: jsonRows(text, path), pointIsDecimal: true } : csvRows(text, path);
}
