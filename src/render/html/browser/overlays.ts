// What Chart.js does not draw itself.
import type { Plugin } from 'chart.js';
import type { Area, Bars, Scatter } from '../chart-spec.ts';
import { shortened, themed } from './look.ts';

/** Draws each bar's interval over it. */
export const whiskers = ({ series, horizontal }: Bars): Plugin<'bar'> => ({
  id: 'whiskers',
  afterDatasetsDraw(chart) {
    const { ctx } = chart;
    const scale = chart.scales[horizontal ? 'x' : 'y'];
    const point = (across: number, along: number): [number, number] => (horizontal ? [along, across] : [across, along]);
    ctx.save();
    ctx.strokeStyle = themed('ink');
    ctx.beginPath();
    for (const [i, { intervals = [] }] of series.entries()) {
      for (const [j, { x, y }] of chart.isDatasetVisible(i) ? chart.getDatasetMeta(i).data.entries() : []) {
        const [middle, ends] = [horizontal ? y : x, intervals[j]?.map((value) => scale?.getPixelForValue(value) ?? 0)];
        for (const end of ends ?? []) {
          ctx.moveTo(...point(middle - 3, end));
          ctx.lineTo(...point(middle + 3, end));
          ctx.moveTo(...point(middle, end));
          ctx.lineTo(...point(middle, ends?.[0] ?? end));
        }
      }
    }
    ctx.stroke();
    ctx.restore();
  },
});

/** Draws each mark as a thin line with its sign on top. */
export const stepMarks = ({ steps, marks }: Area): Plugin<'line'> => ({
  id: 'marks',
  afterDatasetsDraw({ ctx, chartArea, scales }) {
    ctx.save();
    ctx.fillStyle = themed('ink');
    ctx.textAlign = 'center';
    ctx.textBaseline = 'top';
    for (const { index, sign } of marks) {
      const x = scales.x?.getPixelForValue(steps[index] ?? 0) ?? 0;
      ctx.globalAlpha = 1;
      ctx.fillText(sign, x, chartArea.top);
      ctx.globalAlpha = 0.35;
      ctx.fillRect(x, chartArea.top + LINE, 1, chartArea.height - LINE);
    }
    ctx.restore();
  },
});

const MOST_NAMED = 60;
const LINE = 14;

/** Names points where there is room: those with the most calls first, and of those with none only the dearest. */
export const pointNames = ({ series }: Scatter): Plugin<'scatter'> => ({
  id: 'names',
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    const marks = series.flatMap(({ points }, i) =>
      points.flatMap((point, j) => {
        const mark = chart.isDatasetVisible(i) ? chart.getDatasetMeta(i).data[j] : undefined;
        return mark ? { ...point, x: mark.x, y: mark.y } : [];
      }),
    );
    const taken = marks.map(({ x, y }) => ({ left: x - 5, right: x + 5, y }));
    ctx.save();
    ctx.font = `11px ${getComputedStyle(document.body).fontFamily}`;
    ctx.fillStyle = themed('faint');
    ctx.textBaseline = 'middle';
    marks.sort((a, b) => b.calls - a.calls || b.tokens - a.tokens);
    const named = marks.filter(({ calls }, i) => (calls > 0 ? i < MOST_NAMED : marks[i - 1]?.calls !== 0));
    for (const { name, x, y, calls } of named) {
      const text = shortened(name, 34);
      const { width } = ctx.measureText(text);
      const level = calls > 0 ? y : y - LINE;
      const left = [x + 9, x - 9 - width].find(
        (start) =>
          start > chartArea.left &&
          start + width < chartArea.right &&
          taken.every((box) => Math.abs(box.y - level) >= LINE - 2 || box.right < start || box.left > start + width),
      );
      if (left === undefined) continue;
      taken.push({ left, right: left + width, y: level });
      ctx.fillText(text, left, level);
    }
    ctx.restore();
  },
});
