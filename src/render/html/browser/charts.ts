import type { Chart as ChartClass } from 'chart.js';
import type { ChartSpec } from '../chart-spec.ts';
import { area, bars, scatter } from './configurations.ts';
import { themed } from './look.ts';
import { treemap } from './treemap.ts';

/** From the script before this one. */
declare const Chart: typeof ChartClass;

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** The arrow keys show each tooltip in turn, and say it to a screen reader. */
function stepThrough(canvas: HTMLCanvasElement): (event: KeyboardEvent) => void {
  let at = -1;
  return (event) => {
    const [chart, step] = [Chart.getChart(canvas), STEPS[event.key]];
    if (!chart || !step) return;
    event.preventDefault();
    const marks = chart
      .getSortedVisibleDatasetMetas()
      .flatMap(({ data, index: datasetIndex }) => data.map((_, index) => ({ datasetIndex, index })));
    at = (Math.max(at, step < 0 ? 0 : -1) + step + marks.length) % marks.length;
    const active = marks.slice(at, at + 1);
    chart.setActiveElements(active);
    chart.tooltip?.setActiveElements(active, { x: 0, y: 0 });
    chart.update();
    const said = [...(chart.tooltip?.title ?? []), ...(chart.tooltip?.body ?? []).flatMap(({ lines }) => lines)];
    canvas.closest('figure')?.querySelector('output')?.replaceChildren(said.join(' '));
  };
}

function draw(canvas: HTMLCanvasElement, spec: ChartSpec): unknown {
  if (spec.kind === 'area') return new Chart(canvas, area(spec));
  if (spec.kind === 'treemap') return new Chart(canvas, treemap(spec));
  return spec.kind === 'bars' ? new Chart(canvas, bars(spec)) : new Chart(canvas, scatter(spec));
}

/** Draws every chart that shows anew, in the theme in force. */
export function drawCharts(): void {
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  Chart.defaults.locale = 'en-US';
  Chart.defaults.color = themed('faint');
  Chart.defaults.borderColor = themed('line');
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll('canvas')) {
    Chart.getChart(canvas)?.destroy();
    if (!canvas.offsetParent) continue;
    draw(canvas, JSON.parse(canvas.dataset.chart ?? '{}'));
    canvas.onkeydown = stepThrough(canvas);
  }
}
