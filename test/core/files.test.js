import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { writeFileAtomic } from '../../src/core/files.ts';
import { scratch, TARE } from '../support/scratch.js';

test.for(['short', 'much longer than it was'])('a file with two names keeps both when it becomes %j', (text) => {
  const world = scratch();
  fs.linkSync(world.write('a', 'as it was'), world.path('b'));
  writeFileAtomic(world.path('a'), text);
  expect([world.read('a'), world.read('b')]).toEqual([text, text]);
});

test.for(['one name', 'two names'])('a file with %s is whole after a write that finds no room', async (names) => {
  const world = scratch();
  world.write(
    'turns.jsonl',
    `${JSON.stringify({ ts: new Date(), model: 'claude-sonnet-4-6', usage: { input_tokens: 9, output_tokens: 1 } })}\n`,
  );
  const args = ['usage', '--turns', 'turns.jsonl', '--html', 'page.html'];
  await world.tare(args);
  const old = world.write('page.html', world.read('page.html').slice(0, 900)) && world.read('page.html');
  if (names === 'two names') fs.linkSync(world.path('page.html'), world.path('copy.html'));
  // A limit on a file's size fails a write halfway, as a full disk does.
  const script = 'trap "" XFSZ; ulimit -f 128; exec "$@"';
  const { stderr } = spawnSync('sh', ['-c', script, 'sh', process.execPath, TARE, ...args], {
    cwd: world.dir,
    env: world.env,
    encoding: 'utf8',
  });
  expect(stderr).toContain('page.html: cannot be written');
  expect([world.read('page.html'), fs.readdirSync(world.dir).filter((name) => name.endsWith('.tmp'))]).toEqual([
    old,
    [],
  ]);
});
