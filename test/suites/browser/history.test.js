// A history with idle days, in which one model has no price.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WRITERS } from '../../features/usage/transcripts.js';
import { scratch } from '../../support/scratch.js';
import { withBrowser } from './browser.js';

const PATH = '/home/someone/work/a_long_project_name/packages/frontend/src/components/OrderSummary.tsx';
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
        calls: [{ id: `c${i}`, tool: 'Read', args: { file_path: PATH }, result: 'x'.repeat(5000) }],
      },
    ]);
    WRITERS['claude-code'](world, steps.flat(), { session: `s${day}`, start: Date.parse(`2026-10-0${day}T10:00`) });
  }
  for (const [name, args] of [
    ['days', ['usage', '--by', 'day']],
    ['tasks', ['usage', '--by', 'task']],
    ['tools', ['usage', '--what-if']],
    ['explain', ['explain']],
  ]) {
    const { code, stderr } = await world.tare([...args, '--html', `${name}.html`]);
    expect(code, stderr).toBe(0);
  }
});

// Another history: seven months, with a dear first day, a subagent, and a task of one turn.
beforeAll(async () => {
  const other = { write: (path, text) => world.write(path.replace('.claude', 'other'), text) };
  const start = Date.parse('2026-03-01T10:00');
  const calls = [{ id: 'c', tool: 'Agent', result: 'x'.repeat(900) }];
  const own = [
    { prompt: 'Delegate this' },
    { id: 'a', usage: { write: 20_000 }, calls },
    { id: 'b', usage: { read: 20_000, write: 300 } },
  ];
  WRITERS['claude-code'](other, own, { session: 'main', start });
  const delegated = [
    { id: 'c', usage: { write: 90_000 } },
    { id: 'd', usage: { write: 91_000 } },
  ];
  WRITERS['claude-code'](other, delegated, {
    session: 'agent',
    sessionId: 'main',
    isSidechain: true,
    start: start + 70_000,
  });
  WRITERS['claude-code'](other, [{ prompt: 'Just once' }, { id: 'e', usage: { write: 20_000 } }], {
    session: 'once',
    start: Date.parse('2026-10-01T10:00'),
  });
  for (const [name, by] of [
    ['long', 'day'],
    ['delegated', 'task'],
  ])
    await world.tare(['usage', '--by', by, '--html', `${name}.html`], {
      env: { CLAUDE_CONFIG_DIR: world.path('~/other') },
    });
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

test.for([380, 700])('in a window of %i pixels each figure is whole and in view', async (width) => {
  const { page, faults } = await open('tools', { viewport: { width, height: 700 } });
  const cutCells = () =>
    page.locator('td.figure:visible').evaluateAll(
      (cells) =>
        cells.filter((cell) => {
          const [own, place] = [cell, cell.closest('.scroll')].map((each) => each.getBoundingClientRect());
          return own.right > place.right + 1 || cell.scrollWidth > cell.clientWidth + 1;
        }).length,
    );
  await expect.poll(cutCells).toBe(0);
  // A path breaks only after a slash.
  const words = await page
    .getByRole('region', { name: 'The dearest files' })
    .locator('td')
    .first()
    .evaluate((cell) =>
      [...cell.childNodes]
        .filter(({ data }) => data)
        .map((node) => {
          const range = document.createRange();
          range.selectNode(node);
          return [node.data, range.getClientRects().length];
        }),
    );
  expect([words.map(([text]) => text).join(''), words.filter(([, lines]) => lines > 1), faults]).toEqual([
    PATH,
    [],
    [],
  ]);
});

test('a path in a sentence breaks only after a slash', async () => {
  const { page } = await open('explain', { viewport: { width: 380, height: 700 } });
  const lines = await page.locator('li', { hasText: 'The largest results' }).evaluate((item) =>
    [...item.childNodes].flatMap((node) =>
      [...(node.data ?? '').matchAll(/[\w.]+/g)].map(({ 0: word, index }) => {
        const range = document.createRange();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        return [word, range.getClientRects().length];
      }),
    ),
  );
  expect(lines).toContainEqual(['OrderSummary.tsx', 1]);
  expect(lines.filter(([, count]) => count > 1)).toEqual([]);
});

test('sorting and filtering return to the top', async () => {
  const { page } = await open('tasks');
  const table = page.getByRole('region', { name: 'Usage by task' });
  const sort = () => table.getByRole('button', { name: 'cost', exact: true }).click();
  for (const act of [sort, () => page.getByRole('searchbox', { name: 'Usage by task' }).fill('task')]) {
    expect(await table.evaluate((region) => Object.assign(region, { scrollTop: 9999 }).scrollTop)).toBeGreaterThan(0);
    await act();
    expect(await table.evaluate((region) => region.scrollTop)).toBe(0);
  }
});

test('each what-if names its command, or says that there is none', async () => {
  const { page } = await open('tools');
  const commands = await page.getByRole('region', { name: 'What if' }).locator('td:last-child').allTextContents();
  expect(commands).toEqual(expect.arrayContaining(['tare tune --apply cache-1h', 'none does this']));
  expect(commands.filter((text) => !/^tare tune --apply \S+$|^none does this$/.test(text))).toEqual([]);
  expect(new Set(commands.slice(commands.indexOf('none does this'))).size).toBe(1);
});

test('the chart of days has the whole history, and names its dearest day', async () => {
  const { page } = await open('long');
  const { labels } = await drawn(page.locator('canvas:visible').first());
  expect([labels[0], labels.at(-1), labels.length]).toEqual(['2026-03-01', '2026-10-01', 215]);
  expect(await page.locator('figcaption').first().textContent()).toContain('the most on 2026-03-01');
});

test('a task with a subagent has the same figures in its row and its explanation, and the keyboard leads back', async () => {
  const { page } = await open('delegated');
  const row = page.getByRole('region', { name: 'Usage by task' }).locator('tr', { hasText: 'Delegate' });
  const [, turns, , peak, misses] = await row.locator('td').allTextContents();
  for (const key of ['Escape', 'Enter']) {
    await row.getByRole('link').press('Enter');
    const said = await page.locator('section:target').textContent();
    expect(said).toContain(`Its ${turns} turns had a peak of ${peak} tokens, and 1 cache miss for ${misses}.`);
    if (key === 'Enter') await page.keyboard.press('Tab');
    await page.keyboard.press(key);
    await expect.poll(() => page.evaluate(() => document.activeElement.textContent)).toContain('Delegate');
    expect(await page.locator('.opened:visible').count()).toBe(0);
  }
  expect([turns, peak]).toEqual(['4', '91,000']);
});

test('a task of one turn has a chart, and a part has one colour in all charts', async () => {
  const { page } = await open('delegated');
  const charts = [];
  for (const label of ['Delegate', 'Just once']) {
    await page.getByRole('link', { name: label }).click();
    const canvas = await page.waitForFunction(() => {
      const element = document.querySelector('section:target canvas');
      const chart = element && window.Chart.getChart(element);
      return (
        chart && {
          type: chart.config.type,
          colours: Object.fromEntries(chart.data.datasets.map((set) => [set.label, set.backgroundColor])),
        }
      );
    });
    charts.push(await canvas.jsonValue());
  }
  const [several, one] = charts;
  expect([several.type, one.type]).toEqual(['line', 'bar']);
  expect(Object.keys(one.colours)).toEqual(['fixed load', 'your prompts and skills']);
  expect(several.colours).toMatchObject(one.colours);
});

test('the page of tare explain draws the context', async () => {
  const { page, faults } = await open('explain');
  expect([(await drawn(page.locator('canvas'))).series['fixed load'].length, faults]).toEqual([40, []]);
});
