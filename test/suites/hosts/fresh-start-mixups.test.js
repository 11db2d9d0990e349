// On the real hosts, the fresh start takes nothing away: no prompt, no other hook's say, no question, and no other conversation's hand-off.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCode, HOUR_MS, open, RULE, sent, sortPantry, WAYS } from './fresh-start-ways.js';
import { inTurn, realHost } from './harness.js';

const OTHER_RULE = 'Never touch the attic.';
const PROMPT = 'Now print the labels.';
const large = (text) => ({ text, usage: { input: 130_000, output: 10 } });

async function bringOffer({ terminal }, prompt) {
  await terminal.send(prompt);
  await terminal.until(/Starting afresh: about/);
}

test.for(['Claude Code, by the mod', 'Claude Code, by hooks', 'Codex'])(
  'with two terminals of %s in one project, each goes on from its own hand-off',
  async (name) => {
    const way = WAYS[name];
    const pantry = await open(way);
    await sortPantry(way, pantry);
    const cellar = await pantry.another();
    await cellar.ask(`Sweep the cellar. ${OTHER_RULE}`, { call: way.shell('ls') }, large('Swept.'));
    pantry.clock.pause(2 * HOUR_MS);
    await bringOffer(pantry, PROMPT);
    await bringOffer(cellar, 'Now mop it.');

    const [ofPantry] = await pantry.answer([{ text: 'Printed.' }], () => way.accept(pantry.terminal, PROMPT));
    const [ofCellar] = await cellar.answer([{ text: 'Mopped.' }], () => way.accept(cellar.terminal, 'Now mop it.'));
    expect([RULE, OTHER_RULE].map((rule) => sent(ofPantry).includes(rule))).toEqual([true, false]);
    expect([RULE, OTHER_RULE].map((rule) => sent(ofCellar).includes(rule))).toEqual([false, true]);
  },
);

test('an offer that is left for another conversation does not follow a /clear of that one', async () => {
  const way = WAYS['Claude Code, by hooks'];
  const session = await open(way);
  const { host, terminal, clock, ask, answer } = session;
  await ask(`Sweep the cellar. ${OTHER_RULE}`, { text: 'Swept.' });
  const { session: cellar } = await host.json(['handoff']);
  await terminal.send('/clear');
  await terminal.settle();
  await sortPantry(way, session);
  clock.pause(2 * HOUR_MS);
  await bringOffer(session, PROMPT);
  await terminal.settle();
  await terminal.press('C-e', 'C-u');
  await terminal.send(`/resume ${cellar}`);
  await terminal.until(/Swept\./);
  const [request] = await answer([{ text: 'Hello.' }], () => way.accept(terminal, 'Say hello.'));
  for (const rule of [RULE, OTHER_RULE]) expect(sent(request)).not.toContain(rule);
});

test("where another hook stops the prompt too, Claude Code's mod keeps the prompt", async () => {
  const way = {
    ...claudeCode,
    afterTune(host) {
      const command = `case "$(cat)" in *labels*) echo 'Not today.' >&2; exit 2;; esac`;
      host.write('.claude/settings.json', { hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } });
    },
  };
  const session = await open(way);
  const { terminal, link, clock } = session;
  await sortPantry(way, session);
  clock.pause(2 * HOUR_MS);
  await bringOffer(session, PROMPT);
  await way.accept(terminal);
  await terminal.until(/Not today\.[\s\S]*─\n❯\sNow print the labels\./);
  expect(link.requests.filter((request) => sent(request).includes(PROMPT))).toEqual([]);
});

test("after a fresh start by Claude Code's mod, a typed command still runs with its arguments", async () => {
  const way = {
    ...claudeCode,
    afterTune: (host) => host.write('.claude/commands/label.md', 'Print a label for $ARGUMENTS.'),
  };
  const session = await open(way);
  const { terminal, clock, answer } = session;
  await sortPantry(way, session);
  clock.pause(2 * HOUR_MS);
  const [request] = await answer([{ text: 'Printed.' }], async () => {
    await bringOffer(session, '/label plums');
    await way.accept(terminal);
    await terminal.until(/Press Enter to send/);
    await terminal.press('Enter');
  });
  for (const kept of [RULE, 'Print a label for plums.']) expect(sent(request)).toContain(kept);
  expect(sent(request)).not.toContain('crate 4471');
});

test('a prompt that is queued while Claude Code works gets no offer', async () => {
  const session = await open(claudeCode);
  const { terminal, link, model, clock, answer } = session;
  await sortPantry(claudeCode, session);
  let release;
  const held = new Promise((resolve) => {
    release = () => resolve(large('Counted.'));
  });
  await answer([() => held], async () => {
    await terminal.send('Count the jars.');
    await terminal.until(() => model.turns.length > 0);
    clock.pause(2 * HOUR_MS);
    await terminal.send(PROMPT);
    await terminal.until(/queued/i);
    release();
  });
  const queued = await terminal.until(() => link.requests.find((request) => sent(request).includes(PROMPT)));
  expect(sent(queued)).toContain('crate 4471');
});

test.for([
  ['does more than recall', 'tare.js'],
  ['comes after tare has moved', 'gone.js'],
])('Copilot CLI asks as ever about a command that %s', async ([, script]) => {
  const file = '~/.copilot/hooks/tare-fresh-start.json';
  const way = {
    ...WAYS['Copilot CLI'],
    afterTune: (host) => host.write(file, host.read(file).replaceAll('tare.js', script)),
  };
  const { host, terminal, model } = await open(way);
  const [tare] = /[^"]*(?= hook --host)/.exec(host.read(file));
  model.replies = [{ call: way.shell(`${tare} recall key; touch made`) }];
  await terminal.send('Find the key.');
  // A question about tare's path may cover the one about the command.
  await terminal.until(/Do you want/);
  await terminal.settle();
  if ((await terminal.screen()).includes('Allow path access')) await terminal.press('1');
  await terminal.until(async () => !(await terminal.screen()).includes('Allow path access'));
  await terminal.settle();
  expect(await terminal.until(/Do you want/)).toContain('touch made');
  expect([existsSync(join(host.dir, 'made')), model.turns.length]).toEqual([false, 1]);
});

test('in auto, no thread of Codex goes on without its task: it has no subagents, and a full review is interrupted', async () => {
  const host = realHost('codex');
  await host.json(['tune', '--host', 'codex', '--apply', 'fresh-start-auto', '--yes']);
  const model = 'gpt-6.3-astra';
  const { turns } = await host.run('Hello.', { model });
  expect(turns[0].tools.map(({ name }) => name)).not.toContain('spawn_agent');

  const fills = { call: host.shell('echo hi'), usage: { input: 990_000, output: 10 } };
  const argv = ['exec', '--dangerously-bypass-hook-trust', '--skip-git-repo-check', 'review', 'Count the jars.'];
  const review = await host.run('', { model, argv, script: inTurn(fills, { text: 'No findings.' }) });
  expect(review.stdout).toContain('Review was interrupted');
  expect(review.requests).toHaveLength(1);
});
