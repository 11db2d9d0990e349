// Each real host in a terminal, with the fresh start as `tare tune` installs it. Only the model is scripted.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { realHost } from './harness.js';
import { inTerminal } from './terminal.js';

export const RULE = 'Always spell it "colour".';
export const HOUR_MS = 3_600_000;
const SUMMARY = '## Objective\nLabels are being printed.';

export const claudeCode = {
  key: 'claude-code',
  args: ['--permission-mode', 'default'],
  prepare: (host) =>
    host.write('~/.claude.json', {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ['dummy-key'] },
      projects: { [host.dir]: { hasTrustDialogAccepted: true } },
    }),
  ready: /Claude Code v[\s\S]*❯/,
  shell: (command) => ({ name: 'Bash', args: { command } }),
  accept: (terminal) => terminal.until(/Go on here/).then(() => terminal.press('Enter')),
};

export async function clearAndSendAgain(terminal, prompt) {
  await terminal.settle();
  await terminal.press('C-e', 'C-u');
  await terminal.send('/clear');
  await terminal.until(async () => !(await terminal.screen()).includes('Going on:'));
  await terminal.settle();
  await terminal.send(prompt);
}

/** It outlives the terminal that started it. */
function endCodexDaemon(host) {
  const folder = host.path('~/.codex/app-server-daemon');
  for (const name of existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith('.pid')) : []) {
    const { pid } = JSON.parse(readFileSync(join(folder, name), 'utf8'));
    if (existsSync(`/proc/${pid}`)) process.kill(pid, 'SIGKILL');
  }
}

const opencode = {
  key: 'opencode',
  model: 'claude-sonnet-4-6',
  ready: /ctrl\+p/,
  shell: (command) => ({ name: 'bash', args: { command, description: 'Work' } }),
  accept: (terminal) => terminal.send(' +fresh'),
};

export const WAYS = {
  'Claude Code, by the mod': claudeCode,
  'Claude Code, by hooks': {
    ...claudeCode,
    afterTune: (host) => rmSync(host.path('~/.claude/skills/tare-fresh-start'), { recursive: true }),
    accept: clearAndSendAgain,
  },
  Codex: {
    key: 'codex',
    model: 'gpt-5.4',
    prepare: (host) =>
      host.configure({
        settings: {
          sandbox_mode: 'danger-full-access',
          allow_login_shell: false,
          tui: { animations: false },
          notice: { model_migrations: { 'gpt-5.4': 'gpt-6-sol' } },
        },
      }),
    // With no flag it runs on its daemon, as for most people, and asks whether to trust the hooks.
    start(host, link) {
      const settings = link.args.filter((word) => word !== '-c');
      host.write('~/.codex/config.toml', [...settings, host.read('~/.codex/config.toml')].join('\n'));
      onTestFinished(() => endCodexDaemon(host));
      return { ...link, args: [] };
    },
    greet: (terminal) => terminal.until(/Trust all/).then(() => terminal.press('Down', 'Enter')),
    ready: /Ask Codex[\s\S]*gpt/i,
    shell: (cmd) => ({ name: 'exec_command', args: { cmd, login: false } }),
    accept: clearAndSendAgain,
  },
  pi: {
    key: 'pi',
    model: 'claude-sonnet-4-6',
    // Else it would find too little to summarise, or compact by itself.
    prepare: (host) => host.configure({ settings: { compaction: { enabled: false, keepRecentTokens: 1 } } }),
    ready: /claude-sonnet-4-6/,
    shell: (command) => ({ name: 'bash', args: { command } }),
    accept: (terminal) => terminal.until(/Yes/).then(() => terminal.press('Enter')),
  },
  'Copilot CLI': {
    key: 'copilot',
    model: 'claude-sonnet-4.6',
    ready: /commands[\s\S]*sonnet/i,
    shell: (command) => ({ name: 'bash', args: { command, description: 'Work' } }),
    accept: clearAndSendAgain,
  },
  'OpenCode 1': opencode,
  'OpenCode 2': {
    ...opencode,
    key: 'opencode-2',
    args: ['--standalone'],
    shell: (command) => ({ name: 'shell', args: { command } }),
    accept: (terminal) => terminal.until(/Allow once/).then(() => terminal.press('Right', 'Left', 'Enter')),
  },
};

/** Gives the variables under which tare's hook, and nothing else, finds that `ahead` milliseconds have passed. */
function clockOfHooks(host) {
  const file = host.write('~/ahead', '0');
  const script = host.write(
    '~/clock.mjs',
    `import { readFileSync } from 'node:fs';
    const now = Date.now;
    if (process.argv.includes('hook')) Date.now = () => now() + Number(readFileSync(${JSON.stringify(file)}, 'utf8'));`,
  );
  return {
    env: { NODE_OPTIONS: `--import ${pathToFileURL(script)}` },
    pause: (ahead) => host.write('~/ahead', `${ahead}`),
  };
}

export const sent = ({ body }) => JSON.stringify(body).replaceAll('\\"', '"');

/** Installs a change, and opens the host. `ask` sends a prompt, has the model give these replies, and gives its requests. `another` opens a second terminal. */
export async function open(way, { change = 'fresh-start', bill } = {}) {
  const host = realHost(way.key);
  way.prepare?.(host);
  const { changes } = (await host.json(['tune', '--host', host.id, '--apply', change, '--yes'])).hosts[0];
  expect(changes.find(({ id }) => id === change)).toMatchObject({ applied: true });
  await way.afterTune?.(host);

  const model = { replies: [], turns: [], summaries: 0, isCompacting: false };
  const link = await host.connect((request) => {
    if (model.isCompacting) {
      model.summaries++;
      return { text: SUMMARY };
    }
    const reply = request.tools.length > 0 && model.replies.shift();
    if (!reply) return { text: 'Nothing.' };
    model.turns.push(request);
    const said = typeof reply === 'function' ? reply(request) : reply;
    return bill ? { ...said, usage: bill(request) } : said;
  }, way.model);
  const clock = clockOfHooks(host);
  const started = way.start?.(host, link) ?? link;
  const newTerminal = () => inTerminal(host, started, { args: way.args, env: { ...clock.env, ...way.env } });
  const first = await newTerminal();
  await way.greet?.(first);
  const shared = { host, link, model, clock };
  const another = async () => ({ ...shared, ...(await converse(way, await newTerminal(), model)) });
  return { ...shared, ...(await converse(way, first, model)), another };
}

async function converse(way, terminal, model) {
  await terminal.until(way.ready);
  await terminal.settle();

  async function answer(replies, start) {
    model.turns = [];
    model.replies = [...replies];
    await start();
    await terminal.until(() => model.replies.length === 0);
    await terminal.settle();
    return model.turns;
  }

  async function compact() {
    const before = model.summaries;
    model.isCompacting = true;
    await terminal.send('/compact');
    await terminal.until(() => model.summaries > before);
    await terminal.settle();
    model.isCompacting = false;
  }

  const ask = (prompt, ...replies) => answer(replies, () => terminal.send(prompt));
  return { terminal, ask, answer, compact };
}

export const writeNotes = (host) =>
  host.write('notes.txt', `${'Plums.\n'.repeat(80)}The cellar key is under crate 4471.\n${'Pears.\n'.repeat(80)}`);

/** A first task with a rule and a result, which leaves 130,000 tokens in the context. */
export async function sortPantry(way, { host, ask }) {
  writeNotes(host);
  const large = { text: 'The pantry is sorted.', usage: { input: 130_000, output: 10 } };
  await ask(`Sort the pantry. ${RULE}`, { call: way.shell('cat notes.txt') }, large);
}

export const recallIn = (request) => /`([^`]* recall --session \S+) WORDS`/.exec(request.texts.join('\n'))[1];
