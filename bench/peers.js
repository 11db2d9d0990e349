// What the benchmarks share to run other people's programs.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const NPM_PEERS = ['mcp-hub@4.2.1', 'mcporter@0.12.3'];
const PYPI_PEERS = ['fastmcp==4.2.12', 'mcp-compressor==0.38.2'];

export const inCheckout = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const PEERS = inCheckout('node_modules/.cache/bench-peers');
const install = (command, args) => execFileSync(command, args, { stdio: ['ignore', 2, 2] });

/** Gives the folder of their programs. They are kept from one run to the next. */
export function installPythonPeers() {
  const bin = join(PEERS, 'python/bin');
  if (!existsSync(bin)) install('python3', ['-m', 'venv', join(PEERS, 'python')]);
  install(join(bin, 'pip'), ['install', '-q', ...PYPI_PEERS]);
  return bin;
}

export function installPeers() {
  installPythonPeers();
  install('npm', ['install', '--prefix', join(PEERS, 'npm'), '--ignore-scripts', '--silent', ...NPM_PEERS]);
  // mcporter needs Node 24.
  if (!existsSync(join(PEERS, 'conda/bin/node')))
    install('micromamba', ['create', '-q', '-y', '-p', join(PEERS, 'conda'), '-c', 'conda-forge', 'nodejs=24']);
  return PEERS;
}

/** Those of single commands, and a Node that mcporter runs on. */
export function installCommandPeers() {
  const folder = join(PEERS, 'commands');
  const names = ['ccusage@20.0.24', 'claude-code-lint@0.5.0', 'mcporter@0.12.3', `node-linux-${process.arch}@26.15.1`];
  if (!existsSync(join(folder, 'package-lock.json')))
    install('npm', ['install', '--prefix', folder, '--ignore-scripts', '--silent', ...names]);
  return folder;
}

/**
 * The peers call out, listen on every address and leave daemons. So a command runs with loopback alone, and in a
 * process namespace that ends with it. Gives its output, where `stdio` asks for that.
 */
export function isolated(command, home, options) {
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const unshare = [...asRoot, '--net', '--pid', '--kill-child', '--mount-proc'];
  const script = 'ip link set lo up && "$@"';
  const { status, error, stdout } = spawnSync('unshare', [...unshare, 'sh', '-c', script, 'sh', ...command], {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, TARE_SYSTEM_ROOT: home },
    stdio: 'inherit',
    ...options,
  });
  if (status !== 0) throw error ?? new Error(`${command[1]} exited with ${status}`);
  return stdout;
}
