import { TareError } from '../../core/errors.ts';
import { readTextFile, wholeText } from '../../core/files.ts';
import { ExactNumber, type Json } from '../../core/json.ts';
import type { RunFile } from './comparison.ts';
import { isLabel, moreIsBetter, withTokens } from './metrics.ts';
import { type DecimalMark, isMissing, provenMark, readNumber } from './numbers.ts';
import { parseRows, type Row } from './rows.ts';

interface Cell {
  row: Row;
  value: number | string;
}

const VERDICTS = new Map(Object.entries({ true: 1, pass: 1, yes: 1, false: 0, fail: 0, no: 0 }));

function cellValue(column: string, value: Json | undefined): number | string | undefined {
  const verdict = moreIsBetter(column) ? VERDICTS.get(String(value).toLowerCase()) : undefined;
  if (verdict !== undefined) return verdict;
  if (typeof value === 'string') return isMissing(value) ? undefined : value;
  if (value instanceof ExactNumber) return Number.isFinite(Number(value.digits)) ? Number(value.digits) : value.digits;
  return typeof value === 'number' ? value : undefined;
}

const UNIT = /(?<=\d)\s?(?:ms|s|secs?|seconds|mins?|minutes|h|tokens|turns)$/i;

/** A unit that every cell of a column carries says nothing about any one of them. */
function withoutUnit(cells: Cell[]): Cell[] {
  const units = new Set(cells.map(({ value }) => UNIT.exec(String(value))?.[0].trim()));
  if (units.size > 1 || units.has(undefined)) return cells;
  return cells.map(({ row, value }) => ({ row, value: String(value).replace(UNIT, '') }));
}

function columnsOf(rows: readonly Row[]): Map<string, Cell[]> {
  const columns = new Map<string, Cell[]>();
  for (const row of rows) {
    for (const [name, written] of row.cells) {
      const value = name === 'arm' || name === 'task' || isLabel(name) ? undefined : cellValue(name, written);
      if (value === undefined) continue;
      const cells = columns.get(name) ?? [];
      columns.set(name, cells);
      cells.push({ row, value });
    }
  }
  return new Map([...columns].map(([name, cells]) => [name, withoutUnit(cells)]));
}

const textsOf = (cells: readonly Cell[]) => cells.flatMap(({ value }) => (typeof value === 'string' ? value : []));
const isNumeric = ({ value }: Cell) =>
  typeof value === 'number' || (readNumber(value, '.') ?? readNumber(value, ',')) !== undefined;

interface Spelling {
  path: string;
  mark: DecimalMark | undefined;
  pointIsDecimal: boolean;
}

function numberOf({ row, value }: Cell, column: string, { path, mark, pointIsDecimal }: Spelling): number {
  if (typeof value === 'number') return value;
  const refuse = (reason: string) =>
    new TareError('bad-input', `${column} is ${JSON.stringify(value.slice(0, 40))}, ${reason}`, {
      path,
      line: row.line,
    });
  const [withPoint, withComma] = [readNumber(value, '.'), readNumber(value, ',')];
  const either = withPoint ?? withComma;
  if (either === undefined) throw refuse('which is no number. Write a number or k/n, or leave it empty.');
  if (withPoint === undefined || withComma === undefined || withPoint === withComma) return either;
  if (mark) return mark === '.' ? withPoint : withComma;
  if (pointIsDecimal && !value.includes(',')) return withPoint;
  throw refuse(`which could be ${withPoint} or ${withComma}. Write it without grouping, or with one more decimal.`);
}

/** Gives each name its first spelling, so that `None` and `none` are one arm. */
function namer(): (value: Json | undefined) => string {
  const spellings = new Map<string, string>();
  return (value) => {
    const name =
      typeof value === 'string' || typeof value === 'number'
        ? String(value).normalize().replace(/\s+/g, ' ').trim()
        : '';
    const key = name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/\.$|[\p{Cc}\p{Cf}]/gu, '');
    const first = spellings.get(key) ?? name;
    spellings.set(key, first);
    return first;
  };
}

/** Reads run records from the text of a file. Throws `bad-input` with the line, rather than guess at a number. */
export function parseRuns(text: string, path: string): RunFile {
  const { rows, pointIsDecimal } = parseRows(text, path);
  const [armOf, taskOf] = [namer(), namer()];
  const isRun = ({ cells }: Row) => armOf(cells.get('arm')) !== '' && taskOf(cells.get('task')) !== '';
  const figures = new Map(rows.filter(isRun).map((row): [Row, [string, number][]] => [row, []]));
  if (figures.size === 0) throw new TareError('bad-input', 'has no record with both an `arm` and a `task`', { path });

  const columns = columnsOf([...figures.keys()]);
  const fileMark = provenMark([...columns.values()].flatMap(textsOf));
  const textColumns: string[] = [];
  for (const [name, cells] of columns) {
    const numeric = cells.filter(isNumeric).length;
    if (name === 'score' || numeric * 2 > cells.length) {
      const spelling = { path, pointIsDecimal, mark: provenMark(textsOf(cells)) ?? fileMark };
      for (const cell of cells) figures.get(cell.row)?.push([name, numberOf(cell, name, spelling)]);
    } else if (cells.some(({ value }) => /^\W?\d/.test(String(value)))) textColumns.push(name);
  }
  if (![...figures.values()].some(({ length }) => length > 0))
    throw new TareError('bad-input', 'has no column of numbers, such as wall_s, cost, turns, tokens or score', {
      path,
    });

  const runs = [...figures].map(([{ cells }, metrics]) => ({
    arm: armOf(cells.get('arm')),
    task: taskOf(cells.get('task')),
    metrics: withTokens(Object.fromEntries(metrics), columns),
  }));
  return { runs, skippedLines: rows.filter((row) => !figures.has(row)).map(({ line }) => line), textColumns };
}

/** Reads run records from a file in UTF-8, or in UTF-16 with a BOM. */
export function readRuns(path: string): RunFile {
  const file = readTextFile(path);
  // A write that was cut short can end within a character. Its line is skipped like any torn one.
  const isOnlyTorn = /^\s*\{/.test(file.text) && !/\uFFFD./.test(file.text);
  return parseRuns(isOnlyTorn ? file.text : wholeText(file, path), path);
}
