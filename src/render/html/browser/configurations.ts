import type { ChartConfiguration } from 'chart.js';
import type { Area, Bars, Scatter } from '../chart-spec.ts';
import { colour, figure, shortened, themed } from './look.ts';
import { pointNames, stepMarks, whiskers } from './overlays.ts';

const legendFor = ({ length }: readonly unknown[]) => ({
  display: length > 1,
  labels: { boxWidth: 12, boxHeight: 12 },
});
const MOST_SPACED = 90;
const titled = (text: string) => ({ display: true, text });

export function bars(spec: Bars): ChartConfiguration<'bar'> {
  const { labels, series, unit, horizontal, stacked } = spec;
  const suggestedMax = series
    .flatMap(({ intervals = [] }) => intervals)
    .reduce((most, range) => Math.max(most, range?.[1] ?? 0), 0);
  const values = { stacked, suggestedMax, title: titled(unit) };
  const names = {
    stacked,
    grid: { display: false },
    ticks: { autoSkip: !horizontal, callback: (_: unknown, i: number) => shortened(labels[i] ?? '', 34) },
  };
  const datasets = series.map(({ name, values: data, colour: own }, i) => ({
    label: name,
    data,
    backgroundColor: colour(own ?? i),
    maxBarThickness: 44,
    // A bar of a long calendar is thinner than a pixel, and must still show.
    ...(labels.length > MOST_SPACED && { barPercentage: 1, categoryPercentage: 1, inflateAmount: 0.5 }),
  }));
  return {
    type: 'bar',
    data: { labels, datasets },
    options: {
      indexAxis: horizontal ? 'y' : 'x',
      scales: horizontal ? { x: values, y: names } : { x: names, y: values },
      plugins: { legend: legendFor(series) },
    },
    plugins: [whiskers(spec)],
  };
}

export function area(spec: Area): ChartConfiguration<'line'> {
  const { steps, axis, unit, series, marks } = spec;
  const datasets = series.map(({ name, values, colour: own }, i) => ({
    label: name,
    data: steps.map((x, index) => ({ x, y: values[index] ?? 0 })),
    backgroundColor: colour(own ?? i),
    fill: i === 0 ? 'origin' : '-1',
    borderWidth: 0,
    pointRadius: 0,
  }));
  const title = ([item]: { dataIndex: number }[]) => {
    const mark = marks.find(({ index }) => index === item?.dataIndex);
    return `${axis} ${steps[item?.dataIndex ?? 0]}${mark ? `: ${mark.text}` : ''}`;
  };
  return {
    type: 'line',
    data: { datasets },
    options: {
      interaction: { mode: 'index', intersect: false },
      scales: {
        x: { type: 'linear', min: steps[0], max: steps.at(-1), title: titled(axis), ticks: { precision: 0 } },
        y: { stacked: true, beginAtZero: true, grace: '8%', title: titled(unit) },
      },
      plugins: { legend: legendFor(series), tooltip: { callbacks: { title } } },
    },
    plugins: [stepMarks(spec)],
  };
}

/** On a scale of powers, where no calls at all still has a place: half a step under one call. */
const callsHeight = (calls: number) => (calls === 0 ? -0.5 : Math.log10(calls));
const SHAPES = ['circle', 'rectRot', 'triangle'] as const;

export function scatter(spec: Scatter): ChartConfiguration<'scatter'> {
  const { series, axis } = spec;
  const datasets = series.map(({ name, points }, i) => ({
    label: name,
    data: points.map(({ tokens, calls }) => ({ x: tokens, y: callsHeight(calls) })),
    backgroundColor: `${themed(name) || colour(i)}bb`,
    pointStyle: SHAPES[i],
    pointRadius: 6,
    clip: false as const,
    pointHoverRadius: 8,
    borderWidth: 0,
  }));
  const top = Math.ceil(datasets.flatMap(({ data }) => data).reduce((most, { y }) => Math.max(most, y + 0.05), 1));
  const callsTick = (height: number | string) =>
    height === -0.5 ? '0' : Number.isInteger(height) ? figure(10 ** Number(height)) : null;
  const tokensTick = (tokens: number | string) => (/^[125]0*$/.test(String(tokens)) ? figure(Number(tokens)) : null);
  const label = ({ datasetIndex, dataIndex }: { datasetIndex: number; dataIndex: number }) => {
    const point = series[datasetIndex]?.points[dataIndex];
    return point ? `${point.name}: ${figure(point.tokens)} tokens, ${figure(point.calls)} calls` : '';
  };
  return {
    type: 'scatter',
    data: { datasets },
    options: {
      scales: {
        x: { type: 'logarithmic', title: titled(axis), ticks: { callback: tokensTick, maxRotation: 0 } },
        y: { min: -0.5, max: top, title: titled('calls'), ticks: { stepSize: 0.5, callback: callsTick } },
      },
      plugins: {
        legend: { ...legendFor(series), labels: { usePointStyle: true, boxHeight: 8 } },
        tooltip: { callbacks: { label } },
      },
    },
    plugins: [pointNames(spec)],
  };
}
