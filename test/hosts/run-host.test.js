import { chmodSync, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch } from '../support/scratch.js';

test('a host that hangs on --version ends when tare is killed', async () => {
  const world = scratch();
  const [started, ended] = [world.path('started'), world.path('ended')];
  const script = `#!/bin/sh\nexec 2>/dev/null\ntrap ': > "${ended}"; exit' TERM\n/bin/sleep 0.5\n: > "${started}"\n/bin/sleep 20 & wait\n`;
  const program = world.write('~/bin/codex', script);
  chmodSync(program, 0o755);
  world.write('~/.codex/config.toml', '');
  const tare = world.start(['audit', '--host', 'codex'], { env: { PATH: dirname(program) } });
  await vi.waitUntil(() => existsSync(started), 15_000);
  tare.kill('SIGKILL');
  await vi.waitUntil(() => existsSync(ended), 15_000);
  expect(existsSync(ended)).toBe(true);
});
