// Installs the pinned hosts, then runs the suite where it can reach nothing but loopback. Arguments go to vitest.
// With --measure first, it writes the hosts' tables instead.
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { run, runIsolated } from '../isolated.js';
import { INSTALLED, MANIFEST, PYTHON_PINS } from './installed.js';

function install() {
  const staging = mkdtempSync(`${INSTALLED}-`);
  try {
    writeFileSync(join(staging, 'package.json'), MANIFEST);
    run('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], staging);
    run('python3', ['-m', 'venv', 'venv'], staging);
    run(join(staging, 'venv/bin/pip'), ['install', '--quiet', '--no-deps', '--target=python', ...PYTHON_PINS], staging);
    if (!existsSync(INSTALLED)) renameSync(staging, INSTALLED);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

try {
  if (process.platform !== 'linux') throw new Error('the hosts are isolated by namespaces, which only Linux has');
  if (!existsSync(INSTALLED)) install();
  const [first, ...rest] = process.argv.slice(2);
  const measures = first === '--measure';
  if (!measures) run('npm', ['run', '--silent', 'build']);
  // A test in a terminal mostly waits for the screen.
  const workers = `--maxWorkers=${availableParallelism() + 1}`;
  runIsolated(measures ? 'host-tables' : 'hosts', measures ? rest : [workers, ...process.argv.slice(2)]);
} catch (error) {
  console.error(`test:hosts: ${error.message}`);
  process.exitCode = 1;
}
