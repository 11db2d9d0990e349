// Versions that tare has no table of: tune measures them, and they still start and shrink as it promised.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkConfig } from '../../../src/features/tune/check-config.ts';
import { discoverHost } from '../../../src/hosts/registry.ts';
import { realHost } from './harness.js';
import { OLDER_PROGRAMS, PROGRAMS } from './installed.js';
import { helloTokens, isClose } from './tokens.js';

test.for([
  {
    id: 'claude-code',
    model: 'claude-sonnet-4-6',
    lacks: ['tool:Workflow', 'git-instructions', 'cache-1h', 'minimal'],
  },
  { id: 'codex', model: 'gpt-5.5', lacks: ['tools:agents'] },
])('an older $id is measured once, and shrinks as promised', async ({ id, model, lacks }) => {
  const host = realHost(id, undefined, OLDER_PROGRAMS[id]);
  host.configure({ settings: { model } });
  const before = await helloTokens(host, { model });
  const tune = (...flags) => host.tare(['tune', '--host', id, '--json', ...flags]);

  const first = await tune('--dry-run');
  expect(first.stderr).toMatch(new RegExp(`measuring .* ${host.version}`));
  const second = await tune('--yes', '--apply', '*');
  expect(second.stderr).not.toContain('measuring');
  const [plan] = JSON.parse(second.stdout).hosts;
  expect(plan.findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
  expect(plan.changes.filter((change) => lacks.includes(change.id))).toEqual([]);

  const after = await helloTokens(host, { model });
  console.info(`${id} ${host.version}: [before, after] promised and sent`, [plan.before, plan.after], [before, after]);
  expect(isClose(plan.before, before)).toBe(true);
  expect(before - after).toBeGreaterThan(500);
  expect(isClose(plan.before - plan.after, before - after)).toBe(true);
});

test.for([
  { key: 'opencode-2', version: '2.0.1', change: 'session-tools' },
  { key: 'copilot', version: '1.0.1', change: 'co-author' },
  { key: 'pi', version: '1.0.1', change: 'own-prompt' },
  { key: 'dsh', version: '0.1.1', change: 'minimal' },
])('$key is measured where it gives another version', async ({ key, version, change }) => {
  const host = realHost(key);
  // The program is the pinned one, whose shipped table the other tests hold against its requests.
  const tune = ['tune', '--host', host.id, '--json', '--dry-run', '--apply', change];
  const [shipped] = JSON.parse((await host.tare(tune)).stdout).hosts;
  const { name, path } = PROGRAMS[key];
  const command = join(host.env.PATH, name);
  rmSync(command);
  writeFileSync(command, `#!/bin/sh\n[ "$1" = --version ] && echo ${version} || exec '${path()}' "$@"\n`, {
    mode: 0o755,
  });
  const { stdout, stderr } = await host.tare(tune);
  expect(stderr).toMatch(new RegExp(`measuring .* ${version}`));
  const [plan] = JSON.parse(stdout).hosts;
  expect(plan.findings.map(({ rule }) => rule)).toEqual(['too-little-history']);
  expect(isClose(plan.before, shipped.before)).toBe(true);
  expect(isClose(plan.before - plan.after, shipped.before - shipped.after)).toBe(true);
});

test.for([
  {
    id: 'claude-code',
    file: '~/.claude/settings.json',
    good: 'autoMemoryEnabled',
    bad: ['includeGitInstructions', 'no'],
  },
  { id: 'codex', file: '~/.codex/config.toml', good: 'features.apps', bad: ['agents.enabled', false], older: true },
  { id: 'opencode-2', file: '~/.config/opencode/opencode.json', good: 'snapshot', bad: ['permission.task', 'never'] },
  {
    id: 'copilot',
    file: '~/.copilot/settings.json',
    good: 'toolSearch',
    bad: ['includeCoAuthoredBy', 'no'],
    says: /no reason/,
  },
  {
    id: 'pi',
    file: '~/.pi/agent/settings.json',
    good: 'compaction.enabled',
    bad: ['skills', 5],
    says: /rejects: TypeError/,
  },
])(
  "$id's own check names the change that it rejects, and no other",
  async ({ id, file, good, bad, older, says = /invalid/i }) => {
    const host = realHost(id, undefined, older && OLDER_PROGRAMS[id]);
    const change = (key, value) => ({
      id: key,
      files: [{ path: host.path(file), edits: [{ op: 'set', keys: key.split('.'), value }] }],
    });
    const releases = { [host.id]: { version: host.version } };
    const setup = discoverHost(host.id, { dir: host.dir, env: host.env, platform: process.platform, releases });
    const { rejected, findings } = await checkConfig(setup, [change(good, false), change(...bad)]);
    expect([rejected, findings.map(({ message }) => message)]).toEqual([[bad[0]], [expect.stringMatching(says)]]);
  },
);
