// Installs the pinned hosts, then runs the suite where it can reach nothing but loopback. Arguments go to vitest.
// With --measure first, it writes the hosts' tables instead.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { INSTALLED, MANIFEST, PYTHON_PINS } from './installed.js';

const root = fileURLToPath(new URL('../../..', import.meta.url));

function run(command, args, cwd = root) {
  const { status, error } = spawnSync(command, args, { cwd, stdio: 'inherit' });
  if (status !== 0)
    throw new Error(error ? `${command} did not start: ${error.message}` : 'failed; the cause is above');
}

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

// The machine's own managed settings for a host are covered, and the PID namespace ends whatever a host left running.
const ISOLATE = `
  PATH="$PATH:/usr/sbin:/sbin" ip link set lo up || exit
  for managed in /etc/claude-code /etc/codex /etc/gemini-cli /etc/opencode; do
    [ ! -d $managed ] || mount -t tmpfs none $managed || exit
  done
  "$@"`;

try {
  if (process.platform !== 'linux') throw new Error('the hosts are isolated by namespaces, which only Linux has');
  if (!existsSync(INSTALLED)) install();
  const [first, ...rest] = process.argv.slice(2);
  const measures = first === '--measure';
  if (!measures) run('npm', ['run', '--silent', 'build']);
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const namespaces = [...asRoot, '--net', '--pid', '--kill-child', '--mount-proc'];
  const vitest = [
    join(root, 'node_modules/vitest/vitest.mjs'),
    'run',
    '--project',
    measures ? 'host-tables' : 'hosts',
    '--testTimeout=300000',
    ...(measures ? rest : process.argv.slice(2)),
  ];
  run('unshare', [...namespaces, 'sh', '-c', ISOLATE, 'sh', process.execPath, ...vitest]);
} catch (error) {
  console.error(`test:hosts: ${error.message}`);
  process.exitCode = 1;
}
