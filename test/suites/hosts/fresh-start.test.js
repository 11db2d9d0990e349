// The fresh start on the real hosts: the offer, the hand-off, recall and compactions.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  claudeCode,
  clearAndSendAgain,
  HOUR_MS,
  open,
  RULE,
  recallIn,
  sent,
  sortPantry,
  WAYS,
  writeNotes,
} from './fresh-start-ways.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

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
