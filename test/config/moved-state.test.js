import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openConversation, openTare } from '../../src/index.ts';
import { ownTool } from '../api/open.js';
import { ROOT, scratch } from '../support/scratch.js';

const SETTINGS = { tools: { 'host.refund': { once: { per: 'args.order' } } } };

function shop() {
  const world = scratch();
  world.env.TARE_HOME = world.path('~/state');
  world.write('shop/tare.yaml', SETTINGS);
  async function refunds(config) {
    const tare = await openTare({ config: world.path(config), env: world.env });
    const conversation = await openConversation(tare, { tools: { refund: ownTool(() => 'paid') } });
    const { isError } = await conversation.call('refund', { order: 7 });
    await tare.close();
    return !isError;
  }
  return { ...world, refunds, move: (from, to) => renameSync(world.path(from), world.path(to)) };
}

test('a `once` key holds after its project or its config is moved, and a copy starts afresh', async () => {
  const { refunds, move, write, path } = shop();
  expect(await refunds('shop/tare.yaml')).toBe(true);
  move('shop', 'store');
  rmSync(path('store/tare.yaml'));
  write('store/tare.yaml', SETTINGS);
  expect(await refunds('store/tare.yaml')).toBe(false);
  move('store/tare.yaml', 'pay.yaml');
  expect(await refunds('pay.yaml')).toBe(false);
  cpSync(path('pay.yaml'), path('copy.yaml'));
  expect([await refunds('copy.yaml'), await refunds('pay.yaml')]).toEqual([true, false]);
});

test('a `once` key holds after a move to another disk, which is a copy and a removal', async () => {
  const { refunds, path, write } = shop();
  await refunds('shop/tare.yaml');
  execFileSync('cp', ['-Rp', path('shop'), path('other disk')]);
  rmSync(path('shop'), { recursive: true });
  write('unrelated/tare.yaml', SETTINGS);
  expect([await refunds('unrelated/tare.yaml'), await refunds('other disk/tare.yaml')]).toEqual([true, false]);
});

test("a `once` key holds in each of a repository's worktrees, also after the repository is moved", async () => {
  const { refunds, move, path, env } = shop();
  const git = (folder, ...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: path(folder),
      env,
      stdio: 'ignore',
    });
  git('shop', 'init');
  git('shop', 'add', '.');
  git('shop', 'commit', '-m', 'Start');
  for (const tree of ['../beside', 'trees/inside']) git('shop', 'worktree', 'add', tree);
  expect(await refunds('beside/tare.yaml')).toBe(true);
  expect([await refunds('shop/trees/inside/tare.yaml'), await refunds('shop/tare.yaml')]).toEqual([false, false]);
  move('shop', 'store');
  git('store', 'worktree', 'repair');
  expect([await refunds('beside/tare.yaml'), await refunds('store/tare.yaml')]).toEqual([false, false]);
});

test("version 1 of a config's place is followed", async () => {
  const { refunds, move, write, path } = shop();
  await refunds('shop/tare.yaml');
  const sample = readFileSync(join(ROOT, 'test/formats/samples/place-1.json'), 'utf8');
  for (const name of readdirSync(path('~/state/places')))
    write(`~/state/places/${name}`, { ...JSON.parse(sample), path: path('shop/tare.yaml') });
  move('shop', 'store');
  expect(await refunds('store/tare.yaml')).toBe(false);
});
