import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withTemporaryFolder } from '../../src/core/temporary-folder.ts';
import { scratch } from '../support/scratch.js';

const NO_SUCH_PID = 2 ** 22 + 1;

test("a dead process's folder is cleared, and one from another sandbox only after a day", async () => {
  const { dir } = scratch();
  vi.stubEnv('TMPDIR', dir);
  onTestFinished(vi.unstubAllEnvs);
  const own = await withTemporaryFolder(async (folder) => basename(folder));
  const dead = own.replace(`-${process.pid}-`, `-${NO_SUCH_PID}-`);
  const [inUse, old] = ['in_use', 'oldest'].map((end) => `tare-work-7-${NO_SUCH_PID}-${end}`);
  for (const name of [own, dead, inUse, old]) mkdirSync(join(dir, name));
  utimesSync(join(dir, old), 0, 0);
  await withTemporaryFolder(async () => {});
  expect(readdirSync(dir).sort()).toEqual([own, inUse].sort());
});
