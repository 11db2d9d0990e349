// SCREENSHOTS names a folder to keep pictures in.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WRITERS } from '../../features/usage/transcripts.js';
import { ROOT, scratch } from '../../support/scratch.js';
import { withBrowser } from './browser.js';

const MARKUP = `</script><img src=x onerror="window.ran=1">'"&amp;<!--`;
const PAGES = ['audit', 'usage', 'compare'];
const world = scratch(afterAll);
const open = withBrowser(world);

const server = (script, ...args) => ({
  type: 'local',
  command: [process.execPath, join(ROOT, 'node_modules', script), ...args],
});
const CALLED = [
  ...Array(12).fill(['files', 'read_text_file', 9000]),
  ...Array(7).fill(['browser', 'browser_snapshot', 30_000]),
  ...Array(5).fill(['browser', 'browser_click', 900]),
  ['memory', 'search_nodes', 300],
  ['files', 'list_directory', 500],
  [undefined, 'bash', 2000],
  ['odd', MARKUP, 40],
];

function writeWorld() {
  world.write('odd.json', { tools: [{ name: MARKUP, description: MARKUP, inputSchema: { type: 'object' } }] });
  world.write('~/.config/opencode/opencode.json', {
    mcp: {
      files: server('@modelcontextprotocol/server-filesystem/dist/index.js', world.dir),
      memory: server('@modelcontextprotocol/server-memory/dist/index.js'),
      browser: server('@playwright/mcp/cli.js'),
      odd: server('../test/suites/hosts/replay-server.js', world.path('odd.json')),
    },
  });
  const sections = ['When to use', 'Steps', `\`${MARKUP}\``].map(
    (title, i) => `## ${title}\n\n${'Do it well. '.repeat(60 * (i + 1))}\n`,
  );
  world.write(
    '.opencode/skills/release/SKILL.md',
    `---\nname: release\ndescription: Ships it.\n---\n${sections.join('\n')}`,
  );
  for (const day of [0, 1, 2]) {
    // Enough turns for a tool with no calls to be called unused.
    const steps = Array(4)
      .fill(CALLED.slice(9 * day))
      .flat()
      .flatMap(([name, tool, bytes], i) => [
        ...(i % 10 === 0 ? [{ prompt: i === 0 ? `Mend the form ${day}` : MARKUP }] : []),
        {
          usage: { input: 50, write: 4000, read: 14_000 + 4000 * i, output: 200 },
          calls: [{ id: `c${i}`, server: name, tool, result: 'x'.repeat(bytes) }],
        },
      ]);
    WRITERS.opencode(world, steps, { session: `s${day}`, start: Date.UTC(2026, 9, 1 + 10 * day) });
  }
  const runs = ['none', 'skill', MARKUP].flatMap((arm, a) =>
    ['parse', 'deploy', MARKUP].flatMap((task, t) =>
      [1, 2, 3, 4, 5].map((rep) => ({
        arm,
        task,
        wall_s: 20 + 9 * ((a + 2 * t) % 3) + 2 * rep - a,
        cost: (10 + rep + t - a) / 50,
      })),
    ),
  );
  world.write('runs.jsonl', runs.map((run) => JSON.stringify(run)).join('\n'));
}

beforeAll(async () => {
  writeWorld();
  for (const args of [
    ['audit', '--window', '32k'],
    ['usage', '--by', 'task', '--suggest'],
    ['compare', 'runs.jsonl'],
  ]) {
    const { code, stderr } = await world.tare([...args, '--html', `${args[0]}.html`]);
    expect(code, stderr).toBe(0);
  }
});

const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

/** The type of each chart in view, where some of its pixels have a strong colour. */
const paintedCharts = (page) =>
  page.locator('canvas:visible').evaluateAll((canvases) =>
    canvases.map((canvas) => {
      const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
      const coloured = pixels.filter((red, i) => i % 4 === 0 && Math.abs(red - pixels[i + 2]) > 40).length;
      return coloured > 100 ? window.Chart.getChart(canvas).config.type : 'blank';
    }),
  );

const CHARTS = { audit: ['treemap', 'scatter', 'bar'], usage: ['bar', 'scatter', 'scatter'], compare: ['bar', 'bar'] };

test.for(PAGES.flatMap((name) => ['light', 'dark'].map((scheme) => [name, scheme])))(
  "%s, %s: it is drawn offline, and other people's text stays text",
  async ([name, colorScheme]) => {
    const { page, faults } = await open(name, { colorScheme });
    expect(await paintedCharts(page)).toEqual(CHARTS[name]);
    expect(await background(page)).toBe(colorScheme === 'dark' ? 'rgb(17, 20, 24)' : 'rgb(246, 246, 243)');
    expect(await page.locator('td', { hasText: MARKUP }).count()).toBeGreaterThan(0);
    expect([await page.locator('img').count(), await page.evaluate(() => window.ran), faults]).toEqual([
      0,
      undefined,
      [],
    ]);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`), fullPage: true });
  },
);

test('the keyboard alone switches the theme, steps through a chart, and sorts the cost table', async () => {
  const { page, faults } = await open('audit', { colorScheme: 'light' });
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  expect(await background(page)).toBe('rgb(17, 20, 24)');

  await page.keyboard.press('Tab');
  await page.keyboard.press('ArrowRight');
  expect(await page.locator('output').first().textContent()).toMatch(/^own (?:tools|prompt): [\d,]+ tokens$/);

  const table = page.getByRole('region', { name: 'The cost of each item' });
  const button = table.getByRole('button', { name: 'if loaded' });
  for (let tabs = 0; tabs < 40 && !(await button.evaluate((element) => element.matches(':focus'))); tabs++)
    await page.keyboard.press('Tab');
  for (const [order, sign] of [
    ['descending', -1],
    ['ascending', 1],
  ]) {
    await page.keyboard.press('Space');
    const figures = (await table.locator('td:nth-child(5)').allTextContents()).map((text) =>
      Number(text.replaceAll(',', '')),
    );
    expect(figures).toEqual(figures.toSorted((a, b) => sign * (a - b)));
    expect(await table.locator('th[aria-sort]').getAttribute('aria-sort')).toBe(order);
  }
  expect(faults).toEqual([]);
});

test("the treemap and a skill's bars hold the bill's own figures", async () => {
  const { page } = await open('audit');
  const [host] = (await world.json(['audit'])).hosts;
  const [tiles, , bars] = await page
    .locator('canvas:visible')
    .evaluateAll((canvases) =>
      canvases.map((canvas) =>
        window.Chart.getChart(canvas).data.datasets[0].data.map((mark) => (mark.l === 0 ? mark.v : mark)),
      ),
    );
  const sum = (marks) => marks.filter(Number.isFinite).reduce((total, tokens) => total + tokens, 0);
  expect([sum(tiles), sum(bars)]).toEqual([host.everyTurn, host.items.find(({ kind }) => kind === 'skill').tokens]);
});

test("a treemap's tiles have the colour of their part, faded where there were no calls", async () => {
  const { page } = await open('audit');
  const colours = await page
    .locator('canvas')
    .first()
    .evaluate((canvas) =>
      window.Chart.getChart(canvas)
        .getDatasetMeta(0)
        .data.map(({ options, $context: { raw } }) => [raw.l, options.backgroundColor, raw.g]),
    );
  const [parts, tiles] = [0, 1].map(
    (wanted) => new Set(colours.filter(([level]) => level === wanted).map(([, colour]) => colour.slice(0, 7))),
  );
  expect([tiles, tiles.size]).toEqual([parts, colours.filter(([level]) => level === 0).length]);
  const opacityOf = (name) => colours.find((tile) => tile[2] === name)[1].slice(7);
  expect(['browser_click', 'browser_drag', 'bash'].map(opacityOf)).toEqual(['', '4d', '']);
});

test('a long table is filtered by all the words typed', async () => {
  const { page } = await open('audit');
  await page.getByRole('searchbox', { name: 'Keep, defer or drop' }).fill('HOT: browser');
  const names = page.getByRole('region', { name: 'Keep, defer or drop' }).locator('td:first-child:visible');
  expect((await names.allTextContents()).sort()).toEqual(['browser.browser_click', 'browser.browser_snapshot']);
  expect(await page.locator('.filter span').first().textContent()).toMatch(/^2 of \d+ rows$/);
});

test.for(PAGES)('%s fits a phone without scrolling sideways', async (name) => {
  const { page } = await open(name, { viewport: { width: 380, height: 700 } });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(380);
});
