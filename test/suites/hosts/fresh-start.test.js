// The fresh start on the real hosts, each in a terminal, as `tare tune` installs it. Only the model is scripted.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { realHost } from './harness.js';
import { inTerminal } from './terminal.js';

const RULE = 'Always spell it "colour".';
const HOUR_MS = 3_600_000;
const SUMMARY = '## Objective\nLabels are being printed.';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const claudeCode = {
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

async function clearAndSendAgain(terminal, prompt) {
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

const WAYS = {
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
    args: ['--allow-all'],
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

const sent = ({ body }) => JSON.stringify(body).replaceAll('\\"', '"');

/** Installs a change, and opens the host. `ask` sends a prompt, has the model give these replies, and gives its requests. */
async function open(way, { change = 'fresh-start', bill } = {}) {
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
  const terminal = await inTerminal(host, started, { args: way.args, env: { ...clock.env, ...way.env } });
  await way.greet?.(terminal);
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
  return { host, terminal, link, model, clock, ask, answer, compact };
}

const writeNotes = (host) =>
  host.write('notes.txt', `${'Plums.\n'.repeat(80)}The cellar key is under crate 4471.\n${'Pears.\n'.repeat(80)}`);

/** A first task with a rule and a result, which leaves 130,000 tokens in the context. */
async function sortPantry(way, { host, ask }) {
  writeNotes(host);
  const large = { text: 'The pantry is sorted.', usage: { input: 130_000, output: 10 } };
  await ask(`Sort the pantry. ${RULE}`, { call: way.shell('cat notes.txt') }, large);
}

const recallIn = (request) => /`([^`]* recall --session \S+) WORDS`/.exec(request.texts.join('\n'))[1];

describe.each(Object.entries(WAYS))('%s', (_name, way) => {
  test('after a pause it offers, goes on from the hand-off, recalls, and keeps the first rule through two compactions', async () => {
    const session = await open(way);
    const { host, terminal, clock, ask, answer, compact } = session;
    await sortPantry(way, session);

    clock.pause(2 * HOUR_MS);
    const prompt = 'Now print the labels.';
    const recalls = (request) => ({ call: way.shell(`${recallIn(request)} cellar key`) });
    const [first, second] = await answer([recalls, { text: 'Printed.' }], async () => {
      await terminal.send(prompt);
      expect(await terminal.until(/Starting afresh: about/)).toMatch(/Going on: about \$\d/);
      await way.accept(terminal, prompt);
    });
    for (const kept of [RULE, prompt, 'The pantry is sorted.']) expect(sent(first)).toContain(kept);
    expect(sent(first)).not.toMatch(/crate 4471|\+fresh/);
    expect(second.results.join()).toContain('crate 4471');

    await compact();
    await ask('Add the dates.', { text: 'Added.' });
    await compact();
    const [last] = await ask('Cut the sheets.', { text: 'Cut.' });
    expect(sent(last)).toContain('Labels are being printed.');
    expect(sent(last)).toContain(RULE);

    const { text } = await host.json(['handoff']);
    const [words] = /== The person's words ==[\s\S]*?\n\n==/.exec(text);
    for (const said of [RULE, prompt, 'Add the dates.', 'Cut the sheets.']) expect(words.split(said)).toHaveLength(2);
    expect((await host.json(['usage', '--host', host.id])).freshStarts).toMatchObject({ offers: 1, taken: 1 });
  });
});

describe("Claude Code's mod", () => {
  test('after a "no" the prompt goes on by itself, and the next gets no offer. Undo leaves nothing', async () => {
    const session = await open(claudeCode);
    const { host, terminal, clock, ask, answer } = session;
    await sortPantry(claudeCode, session);
    clock.pause(2 * HOUR_MS);
    const [request] = await answer([{ text: 'Printed.', usage: { input: 140_000, output: 10 } }], async () => {
      await terminal.send('Now print the labels.');
      await terminal.until(/Go on here/);
      await terminal.press('Down', 'Enter');
    });
    expect(request.results.join()).toContain('crate 4471');
    expect((await ask('Add the dates.', { text: 'Added.' }))[0].results.join()).toContain('crate 4471');

    await host.json(['undo', '--yes']);
    expect(existsSync(host.path('~/.claude/skills/tare-fresh-start'))).toBe(false);
    expect(host.read('~/.claude/settings.json')).not.toContain('tare');
  });

  test('in auto it asks nothing, keeps an image, and puts the hand-off with the running prompt in place of a summary', async () => {
    const session = await open(claudeCode, { change: 'fresh-start-auto' });
    const { host, terminal, link, clock, ask, answer } = session;
    await sortPantry(claudeCode, session);
    clock.pause(2 * HOUR_MS);
    const [withImage] = await answer([{ text: 'Printed.' }], async () => {
      await terminal.type('Print this label: ');
      await terminal.paste(host.write('label.png', Buffer.from(PIXEL, 'base64')));
      await terminal.until(/\[Image #1\]/);
      await terminal.press('Enter');
      await terminal.until(/Press Enter to send/);
      await terminal.press('Enter');
    });
    for (const kept of [RULE, 'Print this label', '"type":"image"']) expect(sent(withImage)).toContain(kept);
    expect(sent(withImage)).not.toContain('crate 4471');

    const before = link.requests.length;
    const fills = { call: claudeCode.shell('cat notes.txt'), usage: { input: 990_000, output: 10 } };
    const [, compacted] = await ask('Count the jars.', fills, { text: 'Counted.' });
    expect(link.requests.slice(before).filter(({ tools }) => tools.length > 0)).toHaveLength(2);
    expect(sent(compacted)).not.toContain('crate 4471');
    expect(sent(compacted).split(RULE)).toHaveLength(2);
    expect(sent(compacted)).toMatch(/current request, to carry on with:\\nCount the jars\./);
  });
});

test('Gemini CLI stops a prompt into a large context, and goes on from the hand-off after /clear', async () => {
  const way = {
    key: 'gemini-cli',
    ready: /Type your message/,
    shell: (command) => ({ name: 'run_shell_command', args: { command } }),
  };
  const { host, terminal, ask, answer } = await open(way);
  const read = { name: 'read_file', args: { file_path: writeNotes(host) } };
  await ask(`Sort the pantry. ${RULE}`, { call: read }, { text: 'Sorted.', usage: { input: 250_000, output: 10 } });
  const recalls = (request) => ({ call: way.shell(`${recallIn(request)} cellar key`) });
  const [first, second] = await answer([recalls, { text: 'Printed.' }], async () => {
    await terminal.send('Now print the labels.');
    await terminal.until(/Starting afresh: about \$/);
    await clearAndSendAgain(terminal, 'Now print the labels.');
  });
  expect(sent(first)).not.toContain('crate 4471');
  expect(sent(first)).toContain(RULE);
  expect(second.results.join()).toContain('crate 4471');
});

test.each(['Codex', 'OpenCode 2'])(
  'in auto, %s compacts with no summary, and goes on with the running prompt',
  async (name) => {
    const way = WAYS[name];
    const session = await open(way, { change: 'fresh-start-auto' });
    const { link, ask } = session;
    writeNotes(session.host);
    await ask(`Sort the pantry. ${RULE}`, { text: 'Sorted.' });
    const before = link.requests.length;
    const fills = { call: way.shell('cat notes.txt'), usage: { input: 990_000, output: 10 } };
    const [, compacted] = await ask('Count the jars.', fills, { text: 'Counted.' });
    expect(link.requests.slice(before).filter(({ tools }) => tools.length > 0)).toHaveLength(2);
    expect(link.requests.filter(({ texts }) => /CONTEXT CHECKPOINT|MUST summarize/.test(texts.at(-1)))).toEqual([]);
    for (const kept of ['[tare hand-off', RULE, 'Count the jars.']) expect(sent(compacted)).toContain(kept);
  },
);

/** Bills four bytes as a token, and the longest start that a request shares with an earlier one as a cache read. */
function prefixCache() {
  const cached = [];
  const blocksOf = ({ body }) =>
    [body.tools, ...[body.system].flat(), ...body.messages.flatMap(({ content }) => content)].map((block) =>
      JSON.stringify(block.text ?? block, (key, value) => (key === 'cache_control' ? undefined : value)),
    );
  const tokensOf = (blocks) => Math.round(blocks.join('').length / 4);
  function bill(request) {
    const blocks = blocksOf(request).filter((block) => !block.includes('x-anthropic-billing-header'));
    const shared = cached.map((earlier) => blocks.findIndex((block, at) => block !== earlier[at]));
    const cacheRead = tokensOf(blocks.slice(0, Math.max(0, ...shared)));
    cached.push(blocks);
    return { input: 0, output: 100, cacheRead, cacheWrite: tokensOf(blocks) - cacheRead };
  }
  return { bill, expire: () => cached.splice(0) };
}

function moveBack(host, ms) {
  const projects = host.path('~/.claude/projects');
  for (const name of readdirSync(projects, { recursive: true }).filter((file) => file.endsWith('.jsonl'))) {
    const earlier = (_all, time) => `"timestamp":"${new Date(Date.parse(time) - ms).toISOString()}"`;
    const path = join(projects, name);
    writeFileSync(path, readFileSync(path, 'utf8').replace(/"timestamp":"([^"]+)"/g, earlier), { flag: 'r+' });
  }
}

test('with a model that bills a prefix cache, the simulated saving and the reported one are within 15% of the billed one', async () => {
  async function work(keys) {
    const cache = prefixCache();
    const { host, terminal, ask, answer } = await open(claudeCode, { bill: cache.bill });
    const shelf = (n, lines) =>
      Array.from({ length: lines }, (_, line) => `Shelf ${n}.${line} holds jars that were filled in week ${line}.`);
    const read = (n, lines) => {
      const path = host.write(`shelf-${n}.txt`, shelf(n, 520).join('\n'));
      return { call: { name: 'Read', args: { file_path: path, limit: lines } } };
    };
    await ask('Read the shelves.', ...Array.from({ length: 16 }, (_, n) => read(n, 520)), { text: 'Read.' });
    cache.expire();
    moveBack(host, 2 * HOUR_MS);
    // As after real compactions: about 10,000 tokens are read again, in five calls.
    const readsAgain = keys.includes('Down') ? [] : [0, 1, 2, 3, 4].map((n) => read(n, 141));
    const steps = Array.from({ length: 12 }, (_, n) => ({ call: claudeCode.shell(`echo ${n}`) }));
    await answer([...readsAgain, ...steps, { text: 'Printed.' }], async () => {
      await terminal.send('Now print the labels.');
      await terminal.until(/Go on here/);
      await terminal.press(...keys);
    });
    for (let sheet = 1; sheet <= 9; sheet++)
      await answer([{ text: 'Cut.' }], () => terminal.send(`Cut sheet ${sheet}.`));
    await host.json(['undo', '--yes']);
    return host.json(['usage', '--host', 'claude-code', '--what-if']);
  }
  const [wentOn, startedAfresh] = await Promise.all([work(['Down', 'Enter']), work(['Enter'])]);
  const billed = wentOn.totals.cost - startedAfresh.totals.cost;
  const simulated = wentOn.whatIf.find(({ id }) => id === 'fresh-start');
  expect(simulated.offers).toBe(1);
  expect(Math.abs(simulated.saves / billed - 1)).toBeLessThan(0.15);
  expect(Math.abs(startedAfresh.freshStarts.saved / billed - 1)).toBeLessThan(0.15);
});

test.for([
  ['Claude Code, by hooks', '.claude/skills'],
  ['Codex', '.agents/skills'],
])('%s has a long skeleton and step whole after a fresh start', async ([name, skills]) => {
  const lines = (count, what) => Array.from({ length: count }, (_, i) => `${what} ${i} of the jam holds at all times.`);
  const [rules, moves] = [lines(300, 'Rule'), lines(210, 'Move')];
  const way = {
    ...WAYS[name],
    async afterTune(host) {
      WAYS[name].afterTune?.(host);
      host.write(`${skills}/jam/SKILL.md`, `---\nname: jam\ndescription: Make jam.\n---\n${rules.join('\n')}\n`);
      host.write(`${skills}/jam/steps/weigh.md`, moves.join('\n'));
      host.write('tare.yaml', { flows: { jam: { skill: `${skills}/jam`, steps: [{ id: 'weigh' }] } } });
      await host.json(['init', '--host', host.id, '--hooks', '--yes', '--trust']);
    },
  };
  const { terminal, clock, ask, answer } = await open(way);
  await ask(`${name === 'Codex' ? '$' : '/'}jam of plums`, { text: 'Begun.' });
  await ask('Fetch the jars.', { text: 'Fetched.', usage: { input: 130_000, output: 10 } });
  clock.pause(2 * HOUR_MS);
  const [first] = await answer([{ text: 'Weighed.' }], async () => {
    await terminal.send('Weigh them.');
    await terminal.until(/Starting afresh: about/);
    await way.accept(terminal, 'Weigh them.');
  });
  expect([...rules, ...moves].filter((line) => !sent(first).includes(line)).length).toBe(0);
});
