import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { INTERACTIVE_LOAD } from '../../../src/hosts/own-load.ts';
import { crowdedServers, writeMemory, writeSkills } from './crowd.js';
import { HOST_IDS, realHost } from './harness.js';
import { billed, isClose, tokensSent } from './tokens.js';

/** The settings of a user whose own model is at `url`, and the arguments that the probe adds to a plain run. */
const USERS = {
  'claude-code': (url) => ({ settings: { env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: 'paid' } } }),
  codex: (url) => ({
    settings: { model_provider: 'paid', model_providers: { paid: { name: 'paid', base_url: url } } },
  }),
  opencode: (url) => ({
    settings: {
      model: 'paid/local-model',
      provider: {
        paid: { npm: '@ai-sdk/openai-compatible', options: { baseURL: url }, models: { 'local-model': {} } },
      },
    },
  }),
  'gemini-cli': (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'paid' },
    args: ['--approval-mode=yolo'],
  }),
};

const filesHolding = (folder, text) =>
  readdirSync(folder, { recursive: true })
    .map((path) => join(folder, path))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));

test.for(HOST_IDS)(
  "a probe of %s bills what it sends, asks the user's own model nothing, and leaves no prompt",
  async (id) => {
    const host = realHost(id);
    const paid = await host.connect();
    onTestFinished(paid.close);
    const { settings, env, args } = USERS[id](paid.url);
    const servers = await crowdedServers(host);
    host.configure({ servers, settings });
    writeSkills(host, 20);
    writeMemory(host);
    const marker = 'Always water the office fern.';
    const memory = host.write(
      { 'claude-code': 'CLAUDE.md', 'gemini-cli': 'GEMINI.md' }[id] ?? 'AGENTS.md',
      `${marker}\n`,
    );

    const flags = ['audit', '--host', id, '--model', host.model, '--probe', '--trust', '--timeout', '60s'];
    const { hosts, findings } = await host.json(flags, { env });
    const [bill] = hosts;
    expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(paid.requests).toEqual([]);
    expect([...filesHolding(host.root, marker), ...filesHolding(host.root, 'Hello.')]).toEqual([memory]);
    const unmeasured = bill.items.filter(({ estimated, loading }) => estimated || loading === 'off');
    expect(unmeasured.filter(({ name }) => name !== INTERACTIVE_LOAD)).toEqual([]);
    for (const kind of ['skill', 'memory', 'instructions']) expect(billed(bill, kind)).toBeGreaterThan(0);

    host.configure({ servers });
    const sent = tokensSent((await host.run('hello', { args })).turns[0]);
    console.info(`${id} ${host.version}: [probe, a plain run]`, [billed(bill), sent]);
    expect(isClose(billed(bill), sent)).toBe(true);
  },
);
