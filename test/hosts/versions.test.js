// Hosts here are scripts that only print a version. The hosts' suite runs the real ones.
import { chmodSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { replayServer } from '../suites/hosts/crowd.js';
import { PAGE, withTable } from '../suites/hosts/tables/manual.js';
import { scratch } from '../support/scratch.js';

const TOOLS = Array.from({ length: 100 }, (_, i) => ({
  name: `shelf_${i}`,
  description: `Counts the jars on shelf ${i}.\n${'It reads the label of each jar. '.repeat(30)}`,
  inputSchema: { type: 'object', properties: { row: { type: 'string' } } },
}));

function worldWith(program, prints) {
  const world = scratch();
  const path = world.write(`~/bin/${program}`, `#!/bin/sh\necho x >> '${world.path('~/asked')}'\necho '${prints}'\n`);
  chmodSync(path, 0o755);
  Object.assign(world.env, { PATH: dirname(path), TARE_HOME: world.path('~/tare') });
  return world;
}

const audit = (world, host) => world.json(['audit', '--host', host, '--from', world.write('s.json', { tools: TOOLS })]);

test.for([
  ['1.19.5', '1.19.5', 'sent', ['CLAUDE.md']],
  ['opencode v2.9.0', '2.2.5', 'deferred', []],
])('the same files are billed as OpenCode %s reads them', async ([prints, seenOn, loading, memory]) => {
  const world = worldWith('opencode', prints);
  world.write('CLAUDE.md', 'Be brief.');
  const { hosts, findings } = await audit(world, 'opencode');
  const ofKind = (wanted) => hosts[0].items.filter(({ kind }) => kind === wanted);
  expect([hosts[0].seenOn, ofKind('tool')[0].loading]).toEqual([seenOn, loading]);
  expect(ofKind('memory').map(({ path }) => path)).toEqual(memory.map(world.path));
  expect(findings.map(({ rule }) => rule)).not.toContain('unknown-version');
});

test('OpenCode 2 holds tools back by itself, so init puts no gateway before them', async () => {
  const world = worldWith('opencode', 'opencode v2.2.5');
  const { command, args } = replayServer(world, 'pantry', { tools: TOOLS });
  world.write('~/.config/opencode/opencode.json', { mcp: { pantry: { type: 'local', command: [command, ...args] } } });
  const [plan] = (await world.json(['init', '--host', 'opencode', '--dry-run'])).hosts;
  expect(plan).toMatchObject({ gateways: [], findings: [{ rule: 'gateway-does-not-pay' }] });
});

test('a host is asked once, and the kept answer has the saved form', async () => {
  const world = worldWith('opencode', '1.19.5');
  await audit(world, 'opencode');
  const { of } = JSON.parse(world.read('~/tare/host-versions/opencode.json'));
  const sample = JSON.parse(readFileSync(new URL('../formats/samples/host-version-1.json', import.meta.url), 'utf8'));
  world.write('~/tare/host-versions/opencode.json', { ...sample, of });
  expect((await audit(world, 'opencode')).hosts[0].seenOn).toBe(sample.release);
  expect(world.read('~/asked')).toBe('x\n');
});

test.for([
  ['opencode', 'opencode v3.0.1', '3.0.1, so this bill is a guess from 2.2.5'],
  ['copilot', 'GitHub Copilot CLI 2.0.0.', '2.0.0, so this bill is a guess from 1.'],
])('an unknown major version of %s gets a guess, and no word that rules hold', async ([host, prints, said]) => {
  const world = worldWith(host, prints);
  expect((await audit(world, host)).findings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining(said), fix: expect.stringContaining('--probe') }),
  );
  const { stdout } = await world.tare(['init', '--host', host, '--hooks', '--yes']);
  expect(stdout.replace(/\s+/g, ' ')).toContain('a rule may not bind');
  expect(stdout).not.toContain('Done.');
});

test('init does not say "Done" of hooks that it could not try', async () => {
  const world = worldWith('opencode', '1.19.5');
  const { code, stdout } = await world.tare(['init', '--host', 'opencode', '--hooks', '--yes']);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/No refusal was tried[\s\S]*Written, but not proved/)]);
});

test("the manual's table of hosts is the suite's", () => {
  const page = readFileSync(PAGE, 'utf8');
  expect(page).toContain('`dsh`');
  expect(page, 'run `npm run hosts:table`').toBe(withTable(page));
});
