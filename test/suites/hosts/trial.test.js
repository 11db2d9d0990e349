import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../../support/scratch.js';
import { hostsFor } from './behaviours.js';
import { realHost } from './harness.js';
import { tokensSent } from './tokens.js';

const EXAMPLE = join(ROOT, 'examples/trial');
const QUERY = { query: 'lids' };

const OWN = {
  'claude-code': {
    load: { name: 'Skill', args: { skill: 'memory' } },
    shell: (command) => ({ name: 'Bash', args: { command } }),
  },
  opencode: {
    load: { name: 'skill', args: { name: 'memory' } },
    shell: (command) => ({ name: 'bash', args: { command, description: 'Call' } }),
  },
  codex: { model: 'local-model' },
  'gemini-cli': {},
  'opencode-2': {},
  copilot: {},
  pi: {},
};

/** Starts a model that uses whatever it is offered, and bills each request by its size. Gives the variables that lead a host to it. */
async function connect(host) {
  const { load, shell, model = host.model } = OWN[host.key];
  const billed = [];
  function move(request) {
    const all = JSON.stringify(request.body);
    const last = request.results.at(-1) ?? '';
    if (last.includes('Glassworks')) return { text: 'Glassworks makes them.' };
    if (request.results.length === 0 && all.includes('memory__search_nodes'))
      return { call: host.call('tare', 'memory__search_nodes', QUERY) };
    if (request.results.length === 0 && load && all.includes('Calls the tools of memory')) return { call: load };
    const [, flags] =
      request.results.length === 1
        ? (/tare call SERVER.TOOL '.*' (.*)/.exec([...request.texts, last].join('\n')) ?? [])
        : [];
    return flags
      ? { call: shell(`tare call memory.search_nodes '${JSON.stringify(QUERY)}' ${flags.replace('10m', '1s')}`) }
      : { text: 'I cannot tell.' };
  }
  const link = await host.connect((request) => {
    const usage = { input: tokensSent(request), output: 10 };
    billed.push(usage.input + usage.output);
    return { ...move(request), usage };
  }, model);
  onTestFinished(link.close);
  const provider = { name: 'scripted', base_url: `${link.url}/v1`, env_key: 'SCRIPTED_KEY', wire_api: 'responses' };
  if (host.id === 'codex')
    host.configure({ settings: { model_provider: 'scripted', model_providers: { scripted: provider } } });
  return { env: link.env, model: host.id === 'opencode' ? undefined : model, billed, requests: link.requests, link };
}

const records = (host) => host.read('runs.jsonl').trim().split('\n').map(JSON.parse);

test.for(hostsFor('trial'))('the example trial runs on %s, with the tokens that the model billed', async (key) => {
  const host = realHost(key);
  const { id } = host;
  const config = join(EXAMPLE, 'tare.yaml');
  const { env, model, billed, requests } = await connect(host);
  host.write(
    `~/${{ codex: '.agents', copilot: '.agents', pi: '.agents', 'gemini-cli': '.gemini' }[id] ?? '.claude'}/skills/mine/SKILL.md`,
    '---\nname: mine\ndescription: A skill of no arm.\n---\n',
  );
  await host.json(['export', '--skill', 'skills/memory', '--config', config]);
  const trial = parse(readFileSync(join(EXAMPLE, 'trial.yaml'), 'utf8'));
  trial.arms.server.config = config;
  if (id !== 'claude-code') delete trial.arms.skill.settings;
  if (!OWN[key].load) delete trial.arms.skill;
  for (const arm of Object.values(trial.arms)) Object.assign(arm, { host: id, model });
  host.write('trial.yaml', { ...trial, runs: 1 });
  const ownFiles = () =>
    readdirSync(host.home, { recursive: true }).filter((path) =>
      /^\.(?:claude|codex|gemini|config|copilot|pi)/.test(path),
    );
  const before = ownFiles();

  const { code, stdout, stderr } = await host.tare(['trial', 'trial.yaml', '--yes'], { env });
  expect(code, stderr).toBe(0);
  const runs = records(host);
  expect(runs.map(({ arm, score, turns }) => [arm, score, turns]).sort(), stderr).toEqual([
    ['none', 0, 1],
    ['server', 1, 2],
    ...(OWN[key].load ? [['skill', 1, 3]] : []),
  ]);
  expect(runs.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(billed.reduce((sum, tokens) => sum + tokens, 0));
  expect(JSON.stringify(requests)).not.toContain('A skill of no arm');
  expect(ownFiles()).toEqual(before);
  expect(stdout).toContain('score');
});

test('a run meets no `once` key of an earlier one, on a host that passes its servers few variables', async () => {
  const host = realHost('codex');
  const { env, model } = await connect(host);
  const { servers } = parse(readFileSync(join(EXAMPLE, 'tare.yaml'), 'utf8'));
  const memory = { ...servers.memory, cwd: EXAMPLE };
  host.write('tare.yaml', { servers: { memory }, expose: 'static', tools: { 'memory.search_nodes': { once: {} } } });
  const { tasks } = parse(readFileSync(join(EXAMPLE, 'trial.yaml'), 'utf8'));
  host.write('trial.yaml', { runs: 2, arms: { server: { host: 'codex', model, config: 'tare.yaml' } }, tasks });
  const { stderr } = await host.tare(['trial', 'trial.yaml', '--yes'], { env });
  expect(
    records(host).map(({ score }) => score),
    stderr,
  ).toEqual([1, 1]);
});

test('tune writes two arms, and the tuned one sends less', async () => {
  const host = realHost('claude-code');
  const { env } = await connect(host);
  const settings = host.read('~/.claude/settings.json');
  await host.json(['tune', '--host', host.id, '--apply', 'tool:Workflow', '--trial', 'trial.yaml']);
  host.write('trial.yaml', `runs: 1\n${host.read('trial.yaml')}`);
  await host.json(['trial', 'trial.yaml', '--yes'], { env });
  const tokensOf = (name) => records(host).find(({ arm }) => arm.endsWith(name)).tokens;
  expect(tokensOf('as it is') - tokensOf('tuned')).toBeGreaterThan(1000);
  expect(host.read('~/.claude/settings.json')).toBe(settings);
});

test.for(Object.keys(OWN))('a key that the provider refuses is no score on %s', async (key) => {
  const host = realHost(key);
  const { id } = host;
  const { env, model, link } = await connect(host);
  await link.close();
  const refusal = JSON.stringify({ type: 'error', error: { type: 'authentication_error', code: 401, message: 'No.' } });
  const provider = createServer((_, response) =>
    response.writeHead(401, { 'content-type': 'application/json' }).end(refusal),
  );
  provider.listen(new URL(link.url).port, '127.0.0.1');
  onTestFinished(() => provider.close().closeAllConnections());
  const arm = { host: id, model, env: { CLAUDE_CODE_MAX_RETRIES: '0' } };
  host.write('trial.yaml', { runs: 1, timeout: '45s', arms: { arm }, tasks: { t: { prompt: 'Go.', expect: 'yes' } } });
  const { code, stderr } = await host.tare(['trial', 'trial.yaml', '--yes'], { env });
  expect([code, host.read('runs.jsonl'), stderr]).toEqual([1, '', expect.stringContaining('got no score')]);
});
