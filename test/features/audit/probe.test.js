import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { audit } from '../../../src/features/audit/audit.ts';
import { probeHost } from '../../../src/features/audit/probe/probe-host.ts';
import { geminiCliProbing } from '../../../src/hosts/gemini-cli/probe.ts';
import { discoverHost } from '../../../src/hosts/registry.ts';
import { eventually, isAlive } from '../../support/servers/index.js';
import { place } from '../setup/places.js';

const counter = { name: 'characters', count: (text) => text.length };

/** PATH holds one folder, with a script of the test's in Claude Code's place or with nothing. */
function probing(script) {
  const here = place({ SOME_TOKEN: 'a-real-secret' });
  here.env.PATH = `${here.root}/bin`;
  if (script) chmodSync(here.write(`${here.env.PATH}/claude`, `#!${process.execPath}\n${script}`), 0o755);
  const setup = (host) => discoverHost(host, { dir: here.dir, env: here.env, platform: 'linux' });
  return { here, setup, probe: (options) => probeHost(setup('claude-code'), [], { counter, ...options }) };
}

test('the items add up to the request, with the tools of a server that only the host could list', async () => {
  const body = {
    model: 'm',
    system: 'Be brief.\nmcp__wiki__search\nAlways sign your commits.\n',
    tools: ['Read', 'mcp__wiki__open'].map((name) => ({ name, input_schema: {} })),
  };
  const post = (value) =>
    `fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: ${JSON.stringify(JSON.stringify(value))} })`;
  const { here, probe } = probing(`${post({ model: 'titles' })}.then(() => ${post(body)})`);
  here.write('~/.claude.json', { mcpServers: { wiki: { command: 'wiki' } } });
  here.write('CLAUDE.md', 'Always sign your commits.\n');
  here.write('CLAUDE.local.md', 'This one is never sent.\n');
  const { items, model } = await probe();
  const [read, open] = body.tools.map((tool) => JSON.stringify(tool).length);
  expect([model, items.map(({ name, everyTurn, loading }) => [name.replace(/.*\//, ''), everyTurn, loading])]).toEqual([
    'm',
    [
      ['prompt', 10, 'sent'],
      ['tools', read, 'sent'],
      ['CLAUDE.md', 26, 'sent'],
      ['CLAUDE.local.md', 0, 'off'],
      ['open', open, 'sent'],
      ['search', 18, 'deferred'],
    ],
  ]);
});

test("the host's own tools that a request lacks still count once everything is loaded, and none twice", async () => {
  async function ownTools(sent) {
    const body = JSON.stringify({ model: 'm', tools: (sent ?? []).map((name) => ({ name, input_schema: {} })) });
    const { here } = probing(
      `fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: ${JSON.stringify(body)} })`,
    );
    const options = { dir: here.dir, env: here.env, hosts: ['claude-code'], trust: true, probe: sent !== undefined };
    return (await audit(options)).bill.hosts[0].items.find(({ name }) => name === 'tools');
  }
  const heldBack = ({ ifLoaded, everyTurn }) => ifLoaded - everyTurn;
  const estimate = await ownTools();
  const deferred = estimate.parts.filter(({ tool, everyTurn }) => tool && everyTurn === 0);
  expect(heldBack(estimate)).toBeGreaterThan(1000);
  expect(heldBack(await ownTools(['Read']))).toBe(heldBack(estimate));
  expect(heldBack(await ownTools([deferred[0].name]))).toBe(heldBack(estimate) - deferred[0].tokens);
  expect(heldBack(await ownTools(deferred.map(({ name }) => name)))).toBe(0);
});

test('a host that is missing, or that ends with no request, is an error that gives its words but no secret', async () => {
  await expect(probing().probe()).rejects.toThrow('`claude` did not start: it is not on PATH');
  const { probe } = probing('console.error("bad token " + process.env.SOME_TOKEN)');
  await expect(probe()).rejects.toThrow('ended without a request. It said: bad token ***');
});

test('a host that hangs is ended, at the deadline or on a signal', async () => {
  const { here, probe } = probing(
    'require("fs").writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000)',
  );
  const controller = new AbortController();
  const running = probe({ signal: controller.signal });
  const pid = await eventually(() => existsSync(here.path('pid')) && Number(here.read('pid')));
  controller.abort(new Error('stopped'));
  await expect(running).rejects.toThrow('stopped');
  expect(isAlive(pid)).toBe(false);
  await expect(probe({ timeoutMs: 50 })).rejects.toThrow('sent no request within 0.05 s');
});

test('a managed setting that could reach a real model keeps the host from starting', async () => {
  const { here, probe } = probing('require("fs").writeFileSync("started", "")');
  here.write(`${here.env.TARE_SYSTEM_ROOT}/etc/claude-code/managed-settings.json`, {
    env: { CLAUDE_CODE_USE_BEDROCK: '1' },
  });
  await expect(probe()).rejects.toThrow(/managed-settings.json:3: env.CLAUDE_CODE_USE_BEDROCK could send/);
  expect(existsSync(here.path('started'))).toBe(false);
});

test("Gemini CLI is given the user's settings without the user's sign-in", () => {
  const { here, setup } = probing();
  here.write('~/.gemini/settings.json', { theme: 'dark', security: { auth: { selectedType: 'oauth-personal' } } });
  for (const file of ['oauth_creds.json', 'GEMINI.md', 'history/a']) here.write(`~/.gemini/${file}`, '');
  const folder = `${here.root}/run`;
  mkdirSync(folder);
  geminiCliProbing.launch({ setup: setup('gemini-cli'), url: '', prompt: 'hello', folder });
  expect(readdirSync(`${folder}/.gemini`).sort()).toEqual(['GEMINI.md', 'settings.json']);
  expect(here.data(`${folder}/.gemini/settings.json`)).toMatchObject({
    theme: 'dark',
    security: { auth: { selectedType: 'gemini-api-key' } },
  });
});
