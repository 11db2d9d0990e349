// Runs in the browser, inlined into each report. It may import values from this folder only.
import { drawCharts } from './charts.ts';
import { wireTable } from './tables.ts';

const root = document.documentElement;
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

document.querySelector('#theme')?.addEventListener('click', () => {
  const isDark = root.dataset.theme ? root.dataset.theme === 'dark' : prefersDark.matches;
  root.dataset.theme = isDark ? 'light' : 'dark';
  drawCharts();
});
prefersDark.addEventListener('change', drawCharts);
addEventListener('hashchange', drawCharts);
addEventListener('keydown', ({ key }) => {
  if (key === 'Escape') document.querySelector<HTMLElement>('.opened:target .back')?.click();
});
// The section that the address names shows only once the page has loaded.
if (location.hash) addEventListener('load', drawCharts);

for (const table of document.querySelectorAll('table')) wireTable(table);
drawCharts();
