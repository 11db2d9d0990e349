// Runs a suite where it can reach nothing but loopback. Linux only.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));

export function run(command, args, cwd = root) {
  const { status, error } = spawnSync(command, args, { cwd, stdio: 'inherit' });
  if (status !== 0)
    throw new Error(error ? `${command} did not start: ${error.message}` : 'failed; the cause is above');
}

// The machine's own managed settings for a host are covered, and the PID namespace ends whatever a host left running.
const ISOLATE = `
  PATH="$PATH:/usr/sbin:/sbin" ip link set lo up || exit
  for managed in /etc/claude-code /etc/codex /etc/gemini-cli /etc/opencode; do
    [ ! -d $managed ] || mount -t tmpfs none $managed || exit
  done
  "$@"`;

export function runIsolated(project, args) {
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const namespaces = [...asRoot, '--net', '--pid', '--kill-child', '--mount-proc'];
  const vitest = [join(root, 'node_modules/vitest/vitest.mjs'), 'run', '--project', project, '--testTimeout=300000'];
  run('unshare', [...namespaces, 'sh', '-c', ISOLATE, 'sh', process.execPath, ...vitest, ...args]);
}
