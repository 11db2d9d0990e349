// A host in a real terminal, by tmux: keys go in, and the screen can be read.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

const TMUX = '/usr/bin/tmux';
const PATIENCE_MS = 120_000;

/** Starts the host of `realHost` against the model of `connect`. */
export async function inTerminal(host, link, { args = [], env = {} } = {}) {
  const socket = join(host.root, `tmux-${process.hrtime.bigint()}`);
  const tmux = async (...words) =>
    (await promisify(execFile)(TMUX, ['-S', socket, ...words], { env: host.env })).stdout;
  const variables = { ...link.env, LANG: 'C.UTF-8', SHELL: '/bin/bash', ...env };
  host.launch(TMUX, ['-D', '-S', socket, '-f', '/dev/null'], { env: variables, stdio: 'ignore' });
  while (!existsSync(socket)) await sleep(20);
  await tmux('new', '-d', '-x', '200', '-y', '60', '-c', host.dir, 'env', link.command, ...link.args, ...args);

  // The host would go on writing into its home while that is removed.
  const group = Number(await tmux('display', '-p', '#{pane_pid}'));
  onTestFinished(async () => {
    if (existsSync(`/proc/${group}`)) process.kill(-group, 'SIGKILL');
    await sleep(500);
  });

  const screen = () => tmux('capture-pane', '-p');

  /** Waits until `holds` gives something, or the screen shows it where it is a pattern. */
  async function until(holds) {
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(200)) {
      const found = holds instanceof RegExp ? holds.exec(await screen())?.input : await holds();
      if (found) return found;
    }
    throw new Error(`It never came to ${holds}. The screen:\n${await screen()}`);
  }

  /** Hosts take keys that come close together for a paste. */
  async function press(...keys) {
    for (const key of keys) {
      await sleep(400);
      await tmux('send-keys', key);
    }
  }

  async function type(text) {
    await tmux('send-keys', '-l', text);
    await until(async () => (await screen()).includes(text.trim().slice(-30)));
  }

  async function paste(text) {
    await tmux('set-buffer', text);
    await tmux('paste-buffer', '-p');
  }

  /** Waits until the screen has stopped changing, as it does when the host is idle. */
  async function settle() {
    let before;
    await until(async () => {
      await sleep(600);
      const [earlier, now] = [before, await screen()];
      before = now;
      return earlier === now;
    });
  }

  async function send(text) {
    await type(text);
    await press('Enter');
  }

  return { screen, until, press, type, paste, send, settle };
}
