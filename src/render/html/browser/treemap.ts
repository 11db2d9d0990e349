import type { ChartConfiguration } from 'chart.js';
import type { TreemapDataPoint } from 'chartjs-chart-treemap';
import type { Tile, Treemap } from '../chart-spec.ts';
import { colour, figure, shortened, themed } from './look.ts';

type Context = { raw?: TreemapDataPoint };

const isDrawn = (raw: unknown): raw is TreemapDataPoint => typeof raw === 'object' && raw !== null && 'v' in raw;

/** The item that a rectangle stands for, or the first of them where it is a whole part. */
function tileOf(drawn: TreemapDataPoint | undefined): Tile | undefined {
  const members = drawn?._data?.children;
  return Array.isArray(members) ? members[0] : undefined;
}

const isUnused = (drawn: TreemapDataPoint | undefined) => drawn?.l !== 0 && tileOf(drawn)?.unused === true;

/** A start that most names of a part have, such as `browser_`, tells none of them apart. */
function sharedStart(names: readonly string[]): string {
  const starts = names.map((name) => /^[^-_]+[-_](?=.)/.exec(name)?.[0] ?? '');
  return starts.find((start) => starts.filter((other) => other === start).length > 1 + names.length / 2) ?? '';
}

/** A name, broken at its separators into the lines that fit, and then its tokens. A tile too small for it stays blank. */
function tileLines(name: string, { w, h, v }: TreemapDataPoint): string[] {
  const [columns, rows] = [Math.floor((w - 4) / 6.6), Math.floor((h - 4) / 13.5)];
  const lines: string[] = [];
  for (const word of name.split(/(?<=[-_ /])/)) {
    const fits = lines.length > 0 && `${lines.at(-1)}${word}`.length <= columns;
    lines.push(fits || lines.length >= Math.max(1, rows) ? `${lines.pop()}${word}` : word);
  }
  if (columns < 8 && lines.some(({ length }) => length > columns)) return [];
  return [...lines.map((line) => shortened(line, columns)), figure(v)].slice(0, Math.max(0, rows));
}

function caption({ g: part = '', v, w }: TreemapDataPoint): string {
  const name = part.replace(/^server /, '');
  return [`${part}: ${figure(v)}`, `${name}: ${figure(v)}`].find(({ length }) => 7.6 * length < w - 8) ?? name;
}

export function treemap({ items }: Treemap): ChartConfiguration<'treemap'> {
  const parts = [...new Set(items.map(({ part }) => part))];
  const starts = parts.map((part) => sharedStart(items.flatMap((item) => (item.part === part ? item.name : []))));
  function fill({ raw }: Context): string {
    return `${colour(tileOf(raw)?.colour ?? 0)}${raw?.l === 0 ? '22' : isUnused(raw) ? '4d' : ''}`;
  }
  function label({ raw }: Required<Context>): string[] {
    const [name, start] = [raw.g ?? '', starts[parts.indexOf(tileOf(raw)?.part ?? '')] ?? ''];
    return tileLines(name.startsWith(start) ? name.slice(start.length) : name, raw);
  }
  const ink = themed('ink');
  const dataset = {
    data: [],
    tree: items.map((item) => ({ ...item })),
    key: 'tokens',
    groups: ['part', 'name'],
    spacing: 1,
    borderWidth: 0,
    borderRadius: 3,
    backgroundColor: fill,
    captions: {
      display: true,
      color: ink,
      font: { weight: 600 },
      padding: 4,
      formatter: ({ raw }: Required<Context>) => caption(raw),
    },
    labels: {
      display: true,
      color: ({ raw }: Context) => (isUnused(raw) ? ink : '#fff'),
      font: { size: 11 },
      padding: 2,
      formatter: label,
    },
  };
  const tooltip = ({ raw }: { raw: unknown }) =>
    isDrawn(raw) ? `${raw.g}: ${figure(raw.v)} tokens${isUnused(raw) ? ', no calls' : ''}` : '';
  return {
    type: 'treemap',
    data: { datasets: [dataset] },
    options: { plugins: { legend: { display: false }, tooltip: { callbacks: { title: () => '', label: tooltip } } } },
  };
}
