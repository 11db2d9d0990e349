import { readFileSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { get_encoding } from 'tiktoken';
import { expect, test } from 'vitest';
import { loadConfig } from '../../../src/config/load.ts';
import { encodeText } from '../../../src/core/encoding.ts';
import { lint } from '../../../src/features/lint/lint.ts';
import { counter, filler, skill } from '../../skills/samples.js';
import { scratch } from '../../support/scratch.js';

function project(files) {
  const world = scratch();
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  const report = (options) => {
    const config = files['tare.yaml'] && loadConfig(world.path('tare.yaml'));
    return lint({ paths: [world.dir], counter, config, ...options });
  };
  const place = ({ path, line }) => `${relative(world.dir, path).replaceAll('\\', '/')}:${line}`;
  const found = async (options) =>
    (await report(options)).findings.map((finding) => `${finding.severity} ${finding.rule} ${place(finding)}`);
  return { ...world, report, found };
}

const STEPS =
  '# Refund\n\n## Step 1: Look\n\n```sh\n# Step 9\nfns[i](x.md)\n```\n\n## 第二步：退款\n\n<|endoftext|> 😀\n';

test('counts agree with tiktoken, and the sections add up to the file', async () => {
  const text = skill('s', STEPS);
  const { skills, findings } = await project({ 's/SKILL.md': text }).report();
  const [{ tokens, characters, sections, steps }] = skills;
  const oracle = get_encoding('o200k_base');
  expect(tokens).toBe(oracle.encode_ordinary(text).length);
  oracle.free();
  expect(characters).toBe([...text].length);
  expect(sections.reduce((sum, section) => sum + section.tokens, 0)).toBe(tokens);
  expect(steps.map(({ heading }) => heading)).toEqual(['Step 1: Look', '第二步：退款']);
  expect(findings).toEqual([]);
});

test('the size gate passes a skill of exactly the budget', async () => {
  const text = skill('s', filler(20));
  const { found } = project({ 's/SKILL.md': text });
  expect(await found({ maxTokens: counter.count(text) })).toEqual([]);
  expect(await found({ maxTokens: counter.count(text) - 1 })).toEqual(['error skill-too-large s/SKILL.md:1']);
});

const CARDS = 'references/pay/by-card.md';

test.each([
  `Read \`${CARDS}\`.`,
  `See [cards](./${CARDS}#fees).`,
  'Read `references/pay/<method>.md`.',
  'Read references/pay/by-*.md.',
  'Look in `references/pay/`.',
  '| by-card.md | cards |',
  `cat "$SKILL_DIR/${CARDS}"`,
  `先读${CARDS}，再退款。`,
  'Read references\\pay\\by-card.md.',
  'Read guide.md.',
  'Run `scripts/pay.py`.',
])('a file is reached by: %s', async (words) => {
  const between = words.includes('guide')
    ? 's/guide.md'
    : words.includes('scripts')
      ? 's/scripts/pay.py'
      : `s/${CARDS}`;
  const files = { 's/SKILL.md': skill('s', words), [`s/${CARDS}`]: 'Fees.', [between]: `open("${CARDS}")` };
  expect(await project(files).found()).toEqual([]);
});

test('files that name only each other are dead, and their tokens are reported', async () => {
  const [a, b] = ['See references/b.md.', 'See references/a.md.'];
  const world = project({ 's/SKILL.md': skill('s'), 's/references/a.md': a, 's/references/b.md': b, 's/old.md': '' });
  expect(await world.found()).toEqual([
    'warn unreferenced-document s/old.md:1',
    'error unreferenced-file s/references/a.md:1',
    'error unreferenced-file s/references/b.md:1',
  ]);
  expect((await world.report()).totals.deadTokens).toBe(counter.count(a) + counter.count(b));
});

test.each([
  ['only the folder is named', { 'skills/s/SKILL.md': skill('s', 'See `references/`.') }],
  ['another skill names it', { 'skills/t/SKILL.md': skill('t', 'Read ../s/references/a.md.') }],
  ["the plugin's subagent names it", { 'agents/payer.md': 'Read `{baseDir}/references/a.md`.' }],
])('an unreached file is only a warning where %s', async (_, files) => {
  const { found } = project({ 'skills/s/SKILL.md': skill('s'), 'skills/s/references/a.md': 'Fees.', ...files });
  expect(await found()).toEqual(['warn unreferenced-file skills/s/references/a.md:1']);
});

test.each([
  ['Read [fees](references/fees.md).', ['error broken-reference s/SKILL.md:5']],
  ['Read `references/fees.md`.', ['error broken-reference s/SKILL.md:5']],
  ['Write [title](url), then edit `src/app.ts`.', []],
  ['For example, `references/fees.md`.', []],
  ['Use `social` (see its `references/listening.md`).', []],
])('broken references in: %s', async (words, expected) => {
  expect(await project({ 's/SKILL.md': skill('s', words) }).found()).toEqual(expected);
});

test.each([
  ['name: S_1\ndescription: d', 'error invalid-name s/SKILL.md:2'],
  ['name: t\ndescription: d', 'warn name-mismatch s/SKILL.md:2'],
  ['name: s', 'error missing-description s/SKILL.md:1'],
  [`name: s\ndescription: ${'d'.repeat(1025)}`, 'error description-too-long s/SKILL.md:3'],
  [`name: s\ndescription: ${'😀'.repeat(600)}`, undefined],
  ['name: s\ndescription: Tidy logs: rotate', 'warn invalid-yaml s/SKILL.md:3'],
  ['name: s\ndescription: d\nallowed-tools: [Read]', 'info host-extension s/SKILL.md:4'],
  ['name: s\ndescription: d\nversion: 1', 'warn unknown-field s/SKILL.md:4'],
  ['name: s\ndescription: d\nmetadata: [a]', 'warn invalid-field s/SKILL.md:4'],
])('front matter %#', async (yaml, expected) => {
  expect(await project({ 's/SKILL.md': `---\n${yaml}\n---\n` }).found()).toEqual(expected ? [expected] : []);
});

test('a long step, a large memory file and a full listing are warnings', async () => {
  const many = Array.from({ length: 30 }, (_, n) => [
    `k${n}/SKILL.md`,
    `---\nname: k${n}\ndescription: ${'word '.repeat(n === 7 ? 200 : 190)}\n---\n`,
  ]);
  const files = {
    's/SKILL.md': skill('s', `## Step 1\n\n${'word '.repeat(2000)}`),
    'CLAUDE.md': filler(300),
  };
  expect(await project({ ...files, ...Object.fromEntries(many) }).found()).toEqual([
    'warn memory-too-large CLAUDE.md:1',
    'warn listing-over-limit k7/SKILL.md:1',
    'warn step-too-long s/SKILL.md:5',
  ]);
});

test('checks written as prose are hints that name a rule to hold them', async () => {
  const prose = 'Refunds over $500 need approval.\nCheck whether it was already refunded.\n日期必须是 YYYY-MM-DD。\n';
  const { report } = project({ 's/SKILL.md': skill('s', prose), 'AGENTS.md': 'Never run `git push --force`.\n' });
  expect((await report()).findings).toMatchObject([
    { rule: 'memory-prohibition', severity: 'info', fix: expect.stringContaining('contains("git push --force")') },
    { rule: 'prose-threshold', line: 5, fix: expect.stringContaining('`require`') },
    { rule: 'prose-duplicate-check', line: 6, fix: expect.stringContaining('`once`') },
    { rule: 'prose-format-check', line: 7, fix: expect.stringContaining('`before`') },
  ]);
});

test('the nearest setting wins, and a comment in a fence sets nothing', async () => {
  const body = [
    '<!-- tare-set unreferenced-file=info -->',
    '<!-- tare-disable-next-line broken-reference -- the build makes it -->',
    '[a](references/a.md)',
    '```\n<!-- tare-disable -->\n```',
    '[b](references/b.md)',
  ];
  const { found } = project({
    'tare.yaml': { lint: { rules: { 'broken-reference': 'warn', 'unreferenced-file': 'off' }, ignore: ['vendor'] } },
    's/SKILL.md': skill('s', body.join('\n')),
    's/references/dead.md': '',
    'vendor/t/SKILL.md': '',
  });
  expect(await found()).toEqual([
    'warn broken-reference s/SKILL.md:11',
    'info unreferenced-file s/references/dead.md:1',
  ]);
});

test('a rule in the config that does not exist is refused', async () => {
  const { found } = project({ 'tare.yaml': { lint: { rules: { 'skill-to-large': 'off' } } } });
  await expect(found()).rejects.toThrow('Did you mean skill-too-large?');
});

test('fix changes only what has one reading, and keeps the BOM and the line ends', async () => {
  const spell = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const world = project({
    's/SKILL.md': spell('---\ndescription: Tidy logs: rotate\n---\n[a](references/FEES.md) [b](references/no.md)\n'),
    's/references/fees.md': '',
  });
  expect(await world.found({ fix: true })).toEqual(['error broken-reference s/SKILL.md:5']);
  expect(readFileSync(world.path('s/SKILL.md'), 'utf8')).toBe(
    spell('---\nname: s\ndescription: "Tidy logs: rotate"\n---\n[a](references/fees.md) [b](references/no.md)\n'),
  );
});

test('other spellings, links and loops are read once, and a file that cannot be read stops nothing', async () => {
  const world = project({
    'skills/lower/skill.md': skill('lower', STEPS),
    'skills/wide/SKILL.md': encodeText({ text: skill('wide', STEPS), encoding: 'utf-16le', bom: true }),
    'skills/gone/README.md': '',
  });
  symlinkSync('..', world.path('skills/wide/loop'));
  symlinkSync('wide', world.path('skills/twin'));
  symlinkSync('nowhere', world.path('skills/gone/SKILL.md'));
  const { skills, findings } = await world.report();
  expect(skills.map(({ name, tokens }) => [name, tokens])).toEqual(
    ['lower', 'wide'].map((name) => [name, counter.count(skill(name, STEPS))]),
  );
  expect(findings.map(({ rule }) => rule)).toEqual(['unreadable-file', 'skill-file-name', 'file-encoding']);
});

test.each([
  '退款金额超过 100 元需要审批。',
  'Refunds over $1,250.50 need approval.',
  'Stop if the score is below 0.8.',
  'Send them in waves of ≤16, never all at once.',
  '2万元以上必须审批。',
])('the hint for "%s" quotes it, and makes up no rule', async (sentence) => {
  const { findings } = await project({ 's/SKILL.md': skill('s', `${sentence}\n`) }).report();
  expect(findings).toMatchObject([
    { rule: 'prose-threshold', message: expect.stringContaining(sentence.slice(0, -1)) },
  ]);
  expect(findings[0].fix).not.toMatch(/\d|args\./);
});

test.each([
  ['claude-code', 190, 150, []],
  ['claude-code', 100, 250, []],
  ['claude-code', 190, 250, ['skeleton-too-long']],
  ['claude-code', 20, 400, ['step-too-long']],
  ['claude-code', 400, 20, ['skeleton-too-long']],
  ['codex', 400, 200, []],
  ['copilot', 100, 100, []],
  ['copilot', 400, 400, ['skeleton-too-long']],
])('on %s, a skeleton of %i lines and a step of %i fail on %j', async (host, skeleton, step, rules) => {
  const { report } = project({
    's/SKILL.md': skill('s', `${filler(skeleton)}\nFollow steps/a.md.\n`),
    's/steps/a.md': filler(step),
  });
  const { findings } = await report({ host, maxTokens: 20_000 });
  expect(findings.map(({ rule, severity }) => `${severity} ${rule}`)).toEqual(rules.map((rule) => `error ${rule}`));
});

test('an import that leads nowhere is found, also in an imported file, and a mention is no import', async () => {
  const { report, found } = project({
    'CLAUDE.md': '@docs/house-rules.md\n\nAsk @alice about @types/node and `@gone.md`.\n\n**@docs/house_rules.md**\n',
    'docs/house_rules.md': 'Label jars.\n\n@../CLAUDE.md\n@lids.md\n',
    '.cursor/rules/a.mdc': '@gone.md\n',
  });
  expect(await found()).toEqual(['warn dead-import CLAUDE.md:1', 'warn dead-import docs/house_rules.md:4']);
  expect((await report()).findings[0].fix).toBe('Did you mean docs/house_rules.md?');
});

test.each([
  ['Lay out a <JarGrid> page.', ['warn tag-in-description s/SKILL.md:3']],
  ['Use when a < b and c > d.', []],
])('a tag in the description: %s', async (description, findings) => {
  const { found } = project({ 's/SKILL.md': `---\nname: s\ndescription: ${description}\n---\n` });
  expect(await found()).toEqual(findings);
});

test('a SKILL.md past the limits is refused by name, and the other skills are checked', async () => {
  const { report } = project({ 'a/SKILL.md': skill('a', '- item\n'.repeat(900_000)), 'b/SKILL.md': skill('b') });
  const { skills, findings } = await report();
  expect(skills.map(({ name }) => name)).toEqual(['b']);
  expect(findings).toMatchObject([
    { rule: 'unreadable-file', message: expect.stringContaining('2,000,000 characters') },
  ]);
});
