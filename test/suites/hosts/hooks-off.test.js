// Where tare says that a host would run no hooks, a forbidden command runs. Where its install has moved, none does.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { discoverHost, hostNamed } from '../../../src/hosts/registry.ts';
import { inTurn, realHost } from './harness.js';

const command = 'touch forbidden';
const HOSTS = {
  'claude-code': {
    file: '.claude/settings.local.json',
    call: { name: 'Bash', args: { command } },
    args: ['--allowedTools', 'Bash'],
  },
  codex: {
    file: '.codex/hooks.json',
    call: { name: 'exec_command', args: { cmd: command, login: false } },
    args: ['--dangerously-bypass-hook-trust', '-s', 'danger-full-access'],
  },
  opencode: { file: '.opencode/plugins/tare.js', call: { name: 'bash', args: { command, description: 'Work' } } },
  'gemini-cli': {
    file: '.gemini/settings.json',
    call: { name: 'run_shell_command', args: { command } },
    args: ['--yolo'],
  },
};

async function guarded(id) {
  const host = realHost(id);
  const { call, args } = HOSTS[id];
  host.write('tare.yaml', { tools: { 'host.*': { require: 'false' } } });
  const awaitsTrust = id === 'codex';
  expect(await host.tare(['init', '--host', id, '--hooks', '--yes', '--trust'])).toMatchObject({
    code: awaitsTrust ? 1 : 0,
  });
  async function attempt(env) {
    const { turns } = await host.run('Go.', { script: inTurn({ call }), args, env });
    return { ran: existsSync(host.path('forbidden')), told: turns.at(-1).results.join() };
  }
  return { ...host, attempt };
}

test.for([
  ['claude-code', { settings: { disableAllHooks: true } }],
  ['claude-code', { env: { CLAUDE_CODE_SIMPLE: '1' } }],
  ['claude-code', { env: { CLAUDE_CODE_SAFE_MODE: '1' } }],
  ['codex', { settings: { features: { hooks: false } } }],
  ['codex', { settings: { features: { codex_hooks: false } } }],
  ['opencode', { env: { OPENCODE_PURE: '1' } }],
  ['gemini-cli', { settings: { hooksConfig: { enabled: false } } }],
])('%s runs no hooks under %j, and tare knows', async ([id, { settings, env }]) => {
  const host = await guarded(id);
  host.configure({ settings });
  const setup = discoverHost(id, { dir: host.dir, env: { ...host.env, ...env }, platform: process.platform });
  expect(hostNamed(id).hooksOff(setup, 'project')).toBeDefined();
  expect(await host.attempt(env)).toMatchObject({ ran: true });
});

test.for(Object.keys(HOSTS))('%s refuses the call after Node has moved, and names the mend', async (id) => {
  const host = await guarded(id);
  host.write(HOSTS[id].file, host.read(HOSTS[id].file).replaceAll(process.execPath, '/gone/node'));
  expect(await host.attempt()).toEqual({ ran: false, told: expect.stringContaining(`tare init --host ${id}`) });
});

test.for(['claude-code', 'codex', 'gemini-cli', 'pi'])(
  "%s holds a project's rules when it starts in a subfolder, and not beside the project",
  async (key) => {
    const host = realHost(key);
    execFileSync('git', ['init', '--quiet'], { cwd: host.dir, env: host.env });
    host.write('tare.yaml', { tools: { 'host.*': { require: 'false' } } });
    await host.tare(['init', '--host', host.id, '--hooks', '--yes', '--trust']);
    async function runsIn(folder) {
      const cwd = host.path(folder);
      mkdirSync(cwd, { recursive: true });
      await host.run('Go.', { script: inTurn({ call: host.shell(command) }), args: HOSTS[key]?.args, cwd });
      return existsSync(join(cwd, 'forbidden'));
    }
    expect([await runsIn('packages/app'), await runsIn(`${host.dir} 2`)]).toEqual([false, true]);
  },
);
