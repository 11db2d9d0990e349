import { expect, test } from 'vitest';
import { filler, skill } from '../../skills/samples.js';
import { finished, scratch, TARE } from '../../support/scratch.js';

const FILES = { 'claude-code': '.claude/settings.local.json', codex: '.codex/hooks.json' };

/** Installs the hooks, begins a flow, and gives what each entry says after a compaction. */
async function afterCompaction(host, rules, step, { edit = (hooks) => hooks, hasFlow = true } = {}) {
  const world = scratch();
  world.write('skills/jam/SKILL.md', skill('jam', rules));
  const stepFile = world.write('skills/jam/steps/weigh.md', step);
  world.write('tare.yaml', { flows: hasFlow ? { jam: { skill: 'skills/jam', steps: [{ id: 'weigh' }] } } : {} });
  world.write('~/.codex/config.toml', `[projects.${JSON.stringify(world.dir)}]\ntrust_level = "trusted"\n`);
  await world.tare(['init', '--host', host, '--hooks', '--yes', '--trust']);
  const hooks = edit(JSON.parse(world.read(FILES[host])).hooks);
  for (const { matcher } of hooks.SessionStart.slice(1)) expect(matcher.split('|')).toContain('clear');
  const send = (name, fields) =>
    Promise.all(
      hooks[name].map(async ({ hooks: [{ command }] }) => {
        const child = world.launch('sh', ['-c', `printf %s "$EVENT" | ${command}`], {
          env: { EVENT: JSON.stringify({ session_id: 's', cwd: world.dir, hook_event_name: name, ...fields }) },
        });
        return JSON.parse((await finished(child)).stdout || '{}').hookSpecificOutput?.additionalContext;
      }),
    );
  if (hasFlow) await send('UserPromptSubmit', { prompt: '/jam $jam' });
  else await send('PostToolUse', { tool_name: 'Read', tool_input: { file_path: stepFile }, tool_response: 'ok' });
  return (await send('SessionStart', { source: 'compact' })).filter(Boolean);
}

const [RULES, STEP] = [`Never stack jars.\n${filler(250)}Never reuse a lid.\n`, `Weigh each plum.\n${filler(150)}`];

test('on Claude Code, a long skeleton comes in two further texts, and a short one comes once', async () => {
  const [main, ...pages] = await afterCompaction('claude-code', RULES, STEP);
  expect(main).toContain(STEP);
  expect(pages.map(({ length }) => length <= 10_000)).toEqual([true, true]);
  expect(pages.map((page) => page.replace(/^.*\n\n/, '')).join('')).toBe(RULES);
  expect(await afterCompaction('claude-code', 'Never stack jars.\n', STEP)).toEqual([
    expect.stringContaining('Never stack jars.'),
  ]);
});

test.for([
  ['a short skeleton', filler(100), filler(250, 'new'), 3],
  ['a skeleton that fills an entry too', filler(185), filler(185, 'new'), 3],
])(
  'on Claude Code, a step that is too long for the main entry comes whole beside %s',
  async ([, rules, step, count]) => {
    const texts = await afterCompaction('claude-code', rules, step);
    expect(texts.map(({ length }) => length <= 10_000)).toEqual(Array(count).fill(true));
    const given = texts.map((text) => text.replace(/^The rules of .*\n\n/, '')).join('');
    expect([given.includes(rules), given.includes(step)]).toEqual([true, true]);
  },
);

test('on Claude Code, so does the step file that was read last in a skill with no flow', async () => {
  const [, ...pages] = await afterCompaction('claude-code', RULES, filler(300), { hasFlow: false });
  expect(pages.map((page) => page.replace(/^.*\n\n/, '')).join('')).toBe(filler(300));
});

test('on Copilot, a long text never replaces a result that may hold an image, and comes with the next that cannot', async () => {
  const world = scratch();
  world.write('skills/jam/SKILL.md', skill('jam', RULES));
  world.write('skills/jam/steps/weigh.md', STEP);
  world.write('tare.yaml', { flows: { jam: { skill: 'skills/jam', steps: [{ id: 'weigh' }] } } });
  async function send(fields) {
    const child = world.launch(process.execPath, [TARE, 'hook', '--host', 'copilot', '--trust']);
    child.stdin.end(JSON.stringify({ session_id: 's', cwd: world.dir, ...fields }));
    return JSON.parse((await finished(child)).stdout || '{}');
  }
  const after = (tool_name, hook_event_name = 'PostToolUse') =>
    send({ hook_event_name, tool_name, tool_input: {}, tool_result: { text_result_for_llm: 'Plums.' } });
  await send({ hook_event_name: 'UserPromptSubmit', prompt: '/jam' });
  for (const [id, narrow] of [['Read'], ['shop-screenshot'], ['Bash', 'PostToolUseFailure']].entries()) {
    const compaction = { type: 'session.compaction_complete', id, data: { success: true } };
    world.write('~/.copilot/session-state/s/events.jsonl', `${JSON.stringify(compaction)}\n`);
    expect(await after(...narrow)).toEqual({ additionalContext: expect.stringContaining(STEP) });
    expect(await after(...narrow)).toEqual({});
    const { textResultForLlm: text } = (await after('Bash')).modifiedResult;
    expect([text.startsWith('Plums.\n'), text.includes(RULES), text.includes(STEP)]).toEqual([true, true, true]);
    expect(await after('Bash')).toEqual({});
  }
});

test('on Codex both come in one text, but only from an entry that lifts its limit', async () => {
  const [whole] = await afterCompaction('codex', RULES, STEP);
  expect([whole.includes(RULES), whole.includes(STEP)]).toEqual([true, true]);
  const asEarlierInstalled = (hooks) => JSON.parse(JSON.stringify(hooks).replaceAll(' --wide', ''));
  const [short] = await afterCompaction('codex', RULES, STEP, { edit: asEarlierInstalled });
  expect([short.length <= 10_000, short.includes(STEP), short.includes('read that file')]).toEqual([true, true, true]);
});
