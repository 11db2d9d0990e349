// Each way to use a thing without a call of the model, as the real host writes it down.
import { expect, test } from 'vitest';
import { observe } from '../../../src/features/usage/observe.ts';
import { packagedServer } from './crowd.js';
import { realHost } from './harness.js';

const listed = (name, fields = '') =>
  `---\nname: ${name}\ndescription: Use it for the ${name}.\n${fields}---\nCount them.\n`;

/** What the transcripts show to have been offered, and used, of these keys. */
async function evidenceOf({ id, dir, env }, keys) {
  const { evidence } = (await observe({ dir, env, hosts: [id] }, { wholeLog: false })).observed;
  return {
    offered: keys.filter((key) =>
      evidence.some(({ listings }) => [...listings.keys()].some((each) => each.keys.has(key))),
    ),
    used: keys.filter((key) => evidence.some(({ used }) => used.has(key))),
  };
}

test('Claude Code: a forked skill, a command, a resource, a prompt, a mention and the main agent', async () => {
  const host = realHost('claude-code');
  const server = packagedServer('@modelcontextprotocol/server-everything');
  host.configure({ servers: { docs: server, prompts: server, idle: server } });
  host.write('~/.claude/skills/forked/SKILL.md', listed('forked', 'context: fork\n'));
  host.write('~/.claude/skills/idle/SKILL.md', listed('idle'));
  host.write('~/.claude/commands/deep/typed.md', listed('typed'));
  for (const name of ['helper', 'chief', 'idle']) host.write(`~/.claude/agents/${name}.md`, listed(name));
  for (const prompt of ['/forked now', '/deep:typed now', '/mcp__prompts__simple-prompt']) await host.run(prompt);
  await host.run('See @docs:demo://resource/static/document/architecture.md and @agent-helper', {
    args: ['--agent', 'chief'],
  });
  const used = ['skill forked', 'skill typed', 'server docs', 'server prompts', 'agent helper', 'agent chief'];
  const offered = [...used, 'skill idle', 'server idle', 'agent idle', 'tool hostworkflow'];
  expect(await evidenceOf(host, offered)).toEqual({ offered, used });
});

test('Codex: its list of skills, and one that is typed', async () => {
  const host = realHost('codex');
  for (const name of ['typed', 'idle']) host.write(`~/.codex/skills/${name}/SKILL.md`, listed(name));
  await host.run('Use $typed now');
  const offered = ['skill typed', 'skill idle'];
  expect(await evidenceOf(host, offered)).toEqual({ offered, used: ['skill typed'] });
});

test('OpenCode: a skill as a command, and the main agent', async () => {
  const host = realHost('opencode');
  for (const name of ['typed', 'idle']) host.write(`~/.config/opencode/skills/${name}/SKILL.md`, listed(name));
  host.write('~/.config/opencode/agents/chief.md', listed('chief'));
  // A skill that is denied to the model can still be typed, so to deny it takes nothing from the person.
  host.configure({ settings: { permission: { skill: { typed: 'deny' } } } });
  await host.run('', { argv: ['run', '--title', 'test', '--command', 'typed', '--agent', 'chief', 'now'] });
  const used = ['skill typed', 'agent chief'];
  expect((await evidenceOf(host, [...used, 'skill idle'])).used).toEqual(used);
});

test('Copilot CLI: the main agent', async () => {
  const host = realHost('copilot');
  host.write('~/.copilot/agents/chief.agent.md', listed('chief'));
  await host.run('Go.', { args: ['--agent', 'chief'] });
  expect((await evidenceOf(host, ['agent chief'])).used).toEqual(['agent chief']);
});
