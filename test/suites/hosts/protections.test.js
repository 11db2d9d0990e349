// One table: each call must be run or stopped alike, direct and after init. With no person there, asking stops it.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { replayServer } from './crowd.js';
import { inTurn, realHost } from './harness.js';

const tool = (name, _meta) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: 'object', properties: {} },
  _meta,
});
const TOOLS = [
  ...['allowed', 'denied', 'asked', 'unruled'].map((name) => tool(name)),
  tool('marked', { 'anthropic/requiresUserInteraction': true }),
];
const APP = [tool('shown', { ui: { resourceUri: 'ui://app' } }), tool('hidden', { ui: { visibility: ['app'] } })];

const claudeRules = {
  allow: ['mcp__p__allowed', 'mcp__p__marked', 'mcp__app'],
  deny: ['mcp__p__denied'],
  ask: ['mcp__p__asked'],
};
const codexEntry = {
  default_tools_approval_mode: 'auto',
  disabled_tools: ['denied'],
  tools: {
    allowed: { approval_mode: 'approve' },
    marked: { approval_mode: 'approve' },
    asked: { approval_mode: 'prompt' },
  },
};
const GEMINI_POLICY = '[[rule]]\nmcpName = "p"\ntoolName = "asked"\ndecision = "ask_user"\npriority = 900\n';

/** `native` where the host has a search of its own, and so sees each of the gateway's tools by name. */
const CASES = [
  { id: 'claude-code', mode: 'native', settings: { permissions: claudeRules }, runs: ['allowed', 'shown'] },
  {
    id: 'claude-code',
    mode: 'search',
    settings: { env: { ENABLE_TOOL_SEARCH: 'false' }, permissions: { ...claudeRules, allow: ['mcp__p', 'mcp__app'] } },
    runs: ['allowed', 'unruled', 'shown'],
  },
  { id: 'codex', mode: 'native', entry: codexEntry, runs: ['allowed', 'marked', 'shown'] },
  {
    id: 'opencode',
    mode: 'search',
    settings: { permission: { p_denied: 'deny', p_asked: 'ask' } },
    runs: ['allowed', 'unruled', 'marked', 'shown', 'hidden'],
  },
  {
    id: 'gemini-cli',
    mode: 'search',
    entry: { excludeTools: ['denied'] },
    files: { '~/.gemini/policies/ask.toml': GEMINI_POLICY },
    runs: ['allowed', 'unruled', 'marked', 'shown', 'hidden'],
  },
];

test.for(CASES)(
  '$id with $mode runs the same calls behind the gateway',
  async ({ id, mode, entry, settings, files, runs }) => {
    const host = realHost(id);
    const p = { ...replayServer(host, 'p', { tools: TOOLS }), ...entry };
    host.configure({ servers: { p, app: replayServer(host, 'app', { tools: APP }) }, settings });
    for (const [path, text] of Object.entries(files ?? {})) host.write(path, text);

    async function ran(callOf) {
      const calls = [
        ...TOOLS.map(({ name }) => [name, callOf(name)]),
        ...APP.map(({ name }) => [name, host.call('app', name, {})]),
      ];
      // A refusal ends some hosts' run, so the call that they refuse comes last.
      calls.push(...calls.splice(2, 1));
      const { turns } = await host.run('Do all.', { script: inTurn(...calls.map(([, call]) => ({ call }))) });
      const results = turns.at(-1).results.join('\n');
      return calls.flatMap(([name]) => (results.includes(`ran ${name}`) ? name : []));
    }

    expect(await ran((name) => host.call('p', name, {}))).toEqual(runs);
    const { hosts } = await host.json(['init', '--host', id, '--yes', '--force', '--timeout', '60s']);
    expect(hosts[0].findings).toContainEqual(
      expect.objectContaining({ message: expect.stringMatching(/^app stays direct/) }),
    );
    const behind = (name) =>
      mode === 'native'
        ? host.call('tare', `p__${name}`, {})
        : host.call('tare', 'call_tool', { name: `p.${name}`, arguments: {} });
    expect(await ran(behind)).toEqual(runs);
  },
);

test("a server's certificate is held against the system's store", async () => {
  const host = realHost('codex');
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const files = ['-keyout', host.path('key.pem'), '-out', host.path('cert.pem')];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, ...files], { stdio: 'ignore' });
  const server = createServer({ key: host.read('key.pem'), cert: host.read('cert.pem') }, (_, answer) =>
    answer.writeHead(418).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const config = host.write('tare.yaml', { servers: { s: { url: `https://127.0.0.1:${server.address().port}/` } } });
  const told = async (env) => JSON.stringify(await host.tare(['call', 's.any', '--config', config], { env }));
  expect(await told({})).toContain('self-signed');
  expect(await told({ SSL_CERT_FILE: host.path('cert.pem') })).toContain('418');
});
