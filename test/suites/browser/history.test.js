// A history with idle days, in which one model has no price.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { WRITERS } from '../../usage/transcripts.js';
import { withBrowser } from './browser.js';

const world = scratch(afterAll);
const open = withBrowser(world);

beforeAll(async () => {
  for (const [day, model] of [
    [1, 'claude-sonnet-4-5'],
    [2, 'acme-next-9'],
    [6, 'claude-sonnet-4-5'],
  ]) {
    const steps = Array.from({ length: 40 }, (_, i) => [
      ...(i % 4 === 0 ? [{ prompt: `Task ${i / 4} of day ${day}` }] : []),
      {
        id: `${day}-${i}`,
        model,
        usage: { write: i === 37 ? 94_000 : 2000, read: i === 37 ? 0 : 18_000 + 2000 * i, output: 200 },
        calls: [{ id: `c${i}`, tool: 'Read', result: 'x'.repeat(5000) }],
      },
    ]);
    WRITERS['claude-code'](world, steps.flat(), { session: `s${day}`, start: Date.parse(`2026-10-0${day}T10:00`) });
  }
  for (const [name, args] of [
    ['days', ['usage', '--by', 'day']],
    ['tasks', ['usage', '--by', 'task']],
    ['tools', ['usage']],
    ['explain', ['explain']],
  ]) {
    const { code, stderr } = await world.tare([...args, '--html', `${name}.html`]);
    expect(code, stderr).toBe(0);
  }
});

const drawn = (canvas) =>
  canvas.evaluate((element) => {
    const { config, data, options } = window.Chart.getChart(element);
    const series = Object.fromEntries(data.datasets.map((set) => [set.label, set.data]));
    return {
      type: config.type,
      labels: data.labels,
      series,
      unit: options.scales.y.title.text,
      stacked: options.scales.y.stacked,
    };
  });

test('days stand on a calendar, in dollars, with the unpriced part marked', async () => {
  const { page } = await open('days');
  const { labels, series, unit } = await drawn(page.locator('canvas:visible').first());
  expect([unit, labels]).toEqual(['dollars', [1, 2, 3, 4, 5, 6].map((day) => `2026-10-0${day}`)]);
  expect(series['fixed load'].map(Boolean)).toEqual([true, false, false, false, false, true]);
  expect(series['unpriced, drawn at the average price'].map(Boolean)).toEqual([
    false,
    true,
    false,
    false,
    false,
    false,
  ]);
});

test("a task's row opens its explanation, and a filter survives Back", async () => {
  const { page, faults } = await open('tasks');
  const rows = page.getByRole('region', { name: 'Usage by task' }).locator('tbody tr:visible');
  await page.getByRole('searchbox', { name: 'Usage by task' }).fill('s6#10');
  await rows.getByRole('link').click();
  const opened = page.locator('section:target');
  expect(await opened.textContent()).toMatch(/claude-code\/s6#10 cost \$.*Turn 2 had a cache miss/s);
  await page.waitForFunction(() => window.Chart.getChart(document.querySelector('section:target canvas')));
  const { type, stacked, series } = await drawn(opened.locator('canvas'));
  const top = Object.values(series).reduce((sum, points) => sum + points.at(-1).y, 0);
  expect([type, stacked, Math.abs(top - 98_000) < 5]).toEqual(['line', true, true]);

  await page.goto('about:blank');
  await page.goBack();
  const words = page.getByRole('searchbox', { name: 'Usage by task' });
  await expect.poll(async () => (await rows.count()) === ((await words.inputValue()) ? 1 : 30)).toBe(true);
  expect(faults.filter((fault) => !fault.startsWith('file:'))).toEqual([]);
});

test('each table of dollars adds up to the headline', async () => {
  const { page } = await open('tools');
  const { cost } = (await world.json(['usage'])).totals;
  for (const [name, column] of [
    ['Cost by part', 3],
    ['Usage by tool', 7],
    ['The dearest tasks', 4],
  ]) {
    const cells = page.getByRole('region', { name }).locator(`td:nth-child(${column})`);
    const sum = await cells.evaluateAll((all) => all.reduce((total, cell) => total + Number(cell.dataset.value), 0));
    expect(sum, name).toBeCloseTo(cost, 4);
  }
});

test('in a narrow window the first column stays, no number is cut, and sorting returns to the top', async () => {
  const { page } = await open('tasks', { viewport: { width: 380, height: 700 } });
  const table = page.getByRole('region', { name: 'Usage by task' });
  const seen = await table.evaluate((region) => {
    region.scrollTo(9999, 9999);
    const [first, last] = ['td:first-child', 'td:last-child'].map((cell) =>
      region.querySelector(cell).getBoundingClientRect(),
    );
    const cut = [...region.querySelectorAll('td.figure')].filter((cell) => cell.scrollWidth > cell.clientWidth);
    return [
      Math.round(first.left - region.getBoundingClientRect().left),
      last.left >= first.right,
      cut.length,
      region.scrollTop > 0,
    ];
  });
  expect(seen).toEqual([0, true, 0, true]);
  await table.getByRole('button', { name: 'cost', exact: true }).click();
  expect(await table.evaluate((region) => region.scrollTop)).toBe(0);
});

test('the page of tare explain draws the context', async () => {
  const { page, faults } = await open('explain');
  expect([(await drawn(page.locator('canvas'))).series['fixed load'].length, faults]).toEqual([40, []]);
});
