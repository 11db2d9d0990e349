import { expect, test } from 'vitest';
import { tune } from '../../../src/features/tune/tune.ts';
import { replayServer } from '../../suites/hosts/crowd.js';
import { DRIVERS } from '../../suites/hosts/drivers.js';
import { manyTools, project } from '../audit/setups.js';
import { writeHistory } from '../usage/transcripts.js';

const changesOf = async ({ dir, env }, host) => (await tune({ dir, env, hosts: [host], trust: true })).hosts[0].changes;

// Which models heed the key was seen in the requests of Claude Code 2.1.358.
test.for([
  { model: 'claude-sonnet-4-6', effortLevel: 'low', step: undefined },
  { model: 'claude-opus-4-7', effortLevel: 'low', step: undefined },
  { model: 'claude-fable-5-1', effortLevel: 'low', step: undefined },
  { model: 'claude-opus-4-7', effortLevel: 'medium', step: 'from medium to low' },
  { model: 'claude-opus-5-5', effortLevel: 'low', step: 'from medium to low' },
  { model: 'claude-fable-5-2', effortLevel: 'low', step: 'from medium to low' },
])(
  "effort on $model, with a plain effortLevel of $effortLevel in the user's file: $step",
  async ({ step, ...settings }) => {
    const world = project();
    world.write('~/.claude/settings.json', settings);
    const change = (await changesOf(world, 'claude-code')).find(({ id }) => id === 'effort');
    expect(change?.message).toBe(step && `Lower the reasoning effort ${step}`);
  },
);

test.for([
  { name: 'OPENCODE_PERMISSION', value: { bash: 'ask' }, offered: ['server:idle', 'tool:todowrite'] },
  { name: 'OPENCODE_PERMISSION', value: { 'todo*': 'allow' }, offered: ['server:idle'] },
  { name: 'OPENCODE_CONFIG_CONTENT', value: { permission: 'allow' }, offered: ['server:idle'] },
  { name: 'OPENCODE_CONFIG_CONTENT', value: { mcp: { idle: { enabled: true } } }, offered: ['tool:todowrite'] },
])('OpenCode is offered no switch that $name defeats with $value', async ({ name, value, offered }) => {
  const world = project();
  const servers = { idle: replayServer(world, 'idle', { tools: manyTools(4, 200) }) };
  for (const [file, content] of Object.entries(DRIVERS.opencode.files(servers, {}, world.dir)))
    world.write(file, content);
  writeHistory(world, 'opencode', [{ tool: 'bash' }]);
  world.env[name] = JSON.stringify(value);
  const ids = (await changesOf(world, 'opencode')).map(({ id }) => id);
  expect(['server:idle', 'tool:todowrite'].filter((id) => ids.includes(id))).toEqual(offered);
});

// Copilot CLI 1.0.102 was seen to heed the key in the user's file alone.
test.for([
  { user: true, team: false, written: [] },
  { user: false, team: true, written: ['~/.copilot/settings.json'] },
  { user: false, team: false, written: ['~/.copilot/settings.json'] },
])("Copilot CLI's toolSearch is $user for the user and $team for the team", async ({ user, team, written }) => {
  const world = project();
  const servers = { pantry: replayServer(world, 'pantry', { tools: manyTools(60, 200) }) };
  const settings = { model: 'claude-sonnet-4.6', toolSearch: user };
  for (const [file, content] of Object.entries(DRIVERS.copilot.files(servers, settings, world.dir)))
    world.write(file, content);
  world.write('.github/copilot/settings.json', { toolSearch: team });
  const options = { hosts: ['copilot'], trust: true, skip: ['gateway'] };
  const [{ files }] = (await tune({ dir: world.dir, env: world.env, ...options })).hosts;
  expect(files.map(({ path }) => path)).toEqual(written.map((path) => world.path(path)));
});
