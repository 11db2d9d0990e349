import { expect, test } from 'vitest';
import { filler, skill } from '../../skills/samples.js';
import { finished, scratch } from '../../support/scratch.js';

const FILES = { 'claude-code': '.claude/settings.local.json', codex: '.codex/hooks.json' };

/** Installs the hooks, begins a flow, and gives what each entry says after a compaction. */
async function afterCompaction(host, rules, step, edit = (hooks) => hooks) {
  const world = scratch();
  world.write('skills/jam/SKILL.md', skill('jam', rules));
  world.write('skills/jam/steps/weigh.md', step);
  world.write('tare.yaml', { flows: { jam: { skill: 'skills/jam', steps: [{ id: 'weigh' }] } } });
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
  await send('UserPromptSubmit', { prompt: '/jam $jam' });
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

test('on Codex both come in one text, but only from an entry that lifts its limit', async () => {
  const [whole] = await afterCompaction('codex', RULES, STEP);
  expect([whole.includes(RULES), whole.includes(STEP)]).toEqual([true, true]);
  const asEarlierInstalled = (hooks) => JSON.parse(JSON.stringify(hooks).replaceAll(' --wide', ''));
  const [short] = await afterCompaction('codex', RULES, STEP, asEarlierInstalled);
  expect([short.length <= 10_000, short.includes(STEP), short.includes('read that file')]).toEqual([true, true, true]);
});
