// Installs the pinned frameworks, then runs their examples with loopback alone. Arguments go to vitest.
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run, runIsolated } from '../isolated.js';

const manifest = readFileSync(new URL('package.json', import.meta.url));
const installed = join(tmpdir(), `tare-frameworks-${createHash('sha256').update(manifest).digest('hex').slice(0, 12)}`);
if (!existsSync(installed)) {
  const staging = mkdtempSync(`${installed}-`);
  writeFileSync(join(staging, 'package.json'), manifest);
  run('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], staging);
  renameSync(staging, installed);
}
run('npm', ['run', '--silent', 'build']);
run('npm', ['run', '--silent', 'api']);
process.env.TARE_FRAMEWORKS = installed;
runIsolated('frameworks', process.argv.slice(2));
