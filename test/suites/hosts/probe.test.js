import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { INTERACTIVE_LOAD } from '../../../src/hosts/own-load.ts';
import { hostsFor } from './behaviours.js';
import { crowdedServers, writeMemory, writeSkills } from './crowd.js';
import { realHost } from './harness.js';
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
  copilot: (url) => ({
    env: {
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_API_KEY_COMMAND: 'echo paid',
    },
    model: 'claude-sonnet-4.6',
  }),
  dsh: (url) => ({ env: { DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: 'paid' } }),
  // The driver has named the model's address in models.json.
  pi: () => ({ settings: { defaultProvider: 'scripted' } }),
  'gemini-cli': (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'paid' },
    args: ['--approval-mode=yolo'],
  }),
};

const filesHolding = (folder, text) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => !path.startsWith('bin/'))
    .map((path) => join(folder, path))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));

test.for(hostsFor('probe'))(
  "a probe of %s bills what it sends, asks the user's own model nothing, and leaves no prompt",
  async (key) => {
    const host = realHost(key);
    const { id } = host;
    const paid = await host.connect();
    onTestFinished(paid.close);
    const { settings, env, args, model = host.model } = USERS[id](paid.url);
    const servers = await crowdedServers(host);
    host.configure({ servers, settings });
    writeSkills(host, 20);
    writeMemory(host);
    const marker = 'Always water the office fern.';
    const memory = host.write(
      { 'claude-code': 'CLAUDE.md', 'gemini-cli': 'GEMINI.md' }[id] ?? 'AGENTS.md',
      `${marker}\n`,
    );

    const flags = ['audit', '--host', id, '--model', model, '--probe', '--trust', '--timeout', '60s'];
    const { hosts, findings } = await host.json(flags, { env });
    const [bill] = hosts;
    expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(paid.requests).toEqual([]);
    expect([...filesHolding(host.root, marker), ...filesHolding(host.root, 'Hello.')]).toEqual([memory]);
    const unmeasured = bill.items.filter(({ estimated, note }) => estimated || note?.includes('not found'));
    expect(unmeasured.filter(({ name }) => name !== INTERACTIVE_LOAD)).toEqual([]);
    for (const kind of ['skill', 'memory', id === 'pi' ? 'tool' : 'instructions'])
      expect(billed(bill, kind)).toBeGreaterThan(0);

    host.configure({ servers });
    const sent = tokensSent((await host.run('hello', { args, model })).turns[0]);
    console.info(`${id} ${host.version}: [probe, a plain run]`, [billed(bill), sent]);
    expect(isClose(billed(bill), sent)).toBe(true);
  },
);
