// A large bill: a server whose name is the start of other words, and a window that only the model's count overflows.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeHistory } from '../../features/usage/transcripts.js';
import { ROOT, scratch } from '../../support/scratch.js';
import { withBrowser } from './browser.js';

const world = scratch(afterAll);
const open = withBrowser(world);
let host;
let terminal;

beforeAll(async () => {
  const serverOf = (name, prefix, length) => {
    const tools = Array.from({ length }, (_, i) => ({
      name: `${prefix}_${i}`,
      description: 'Works on a jar. '.repeat(i === 1 ? 1 : 9),
      inputSchema: { type: 'object' },
    }));
    return {
      type: 'local',
      command: [
        process.execPath,
        join(ROOT, 'test/suites/hosts/replay-server.js'),
        world.write(`${name}.json`, { tools }),
      ],
    };
  };
  world.write('~/.config/opencode/opencode.json', {
    mcp: { rea: serverOf('rea', 'open', 200), files: serverOf('files', 'read', 20) },
  });
  writeHistory(world, 'opencode', [{ server: 'rea', tool: 'open_1' }]);
  const args = ['audit', '--host', 'opencode', '--model', 'claude-opus-4-7'];
  const { everyTurn } = (await world.json(args)).hosts[0];
  args.push('--window', String(everyTurn + 1000));
  [host] = (await world.json([...args, '--html', 'audit.html'])).hosts;
  terminal = (await world.tare(args)).stdout.replace(/\s+/g, ' ');
});

const costRows = (page) => page.getByRole('region', { name: 'The cost of each item' }).locator('tbody tr:visible');

test("the host's own tools and the parts of its prompt stand one by one", async () => {
  const { page } = await open('audit');
  const parts = host.items.flatMap(({ parts = [] }) => parts).filter(({ everyTurn }) => everyTurn > 0);
  const tiles = JSON.parse(await page.locator('canvas').first().getAttribute('data-chart')).items;
  expect(parts.length).toBeGreaterThan(5);
  expect(tiles).toEqual(
    expect.arrayContaining(parts.map(({ name, everyTurn }) => expect.objectContaining({ name, tokens: everyTurn }))),
  );
  expect(await costRows(page).locator('td').first().textContent()).toBe(
    parts.toSorted((a, b) => b.everyTurn - a.everyTurn)[0].name,
  );
});

test("it has the terminal's caveats, and leaves no room where the model's count does not fit", async () => {
  const { page } = await open('audit');
  const text = await page.locator('section').first().textContent();
  for (const caveat of [
    /By the model's own count, below, it does not fit a window/,
    /counts more: an estimated [\d,]+/,
    /~ Estimated from .*?yours\./,
  ])
    expect(text).toContain(caveat.exec(terminal)[0]);
  expect(await page.locator('.tiles').textContent()).toMatch(/too many for the window/);
});

test('choosing a server, or typing its name, gives its rows and no others', async () => {
  const { page } = await open('audit');
  const choice = page.getByRole('combobox', { name: 'The cost of each item' });
  await choice.selectOption('rea');
  expect(await costRows(page).count()).toBe(200);
  await choice.selectOption('');
  await page.getByRole('searchbox', { name: 'The cost of each item' }).fill('rea');
  expect(await costRows(page).count()).toBe(200);
});

test('the unused share is that of the table, and of the faded tiles', async () => {
  const { page } = await open('audit');
  const inTable = await page
    .getByRole('region', { name: 'Keep, defer or drop' })
    .locator('tbody tr')
    .evaluateAll((rows) =>
      rows.reduce((sum, { cells }) => sum + (cells[3].textContent === '0' ? Number(cells[2].dataset.value) : 0), 0),
    );
  const tiles = JSON.parse(await page.locator('canvas').first().getAttribute('data-chart')).items;
  expect(tiles.reduce((sum, { unused, tokens }) => sum + (unused ? tokens : 0), 0)).toBe(inTable);
  expect(await page.locator('.tiles div', { hasText: 'had no calls' }).locator('dd').textContent()).toBe(
    `${((100 * inTable) / host.everyTurn).toFixed(1)}%`,
  );
});
