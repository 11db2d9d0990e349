import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { LINT_RULES } from '../../../src/features/lint/rules.ts';
import { skill } from '../../skills/samples.js';
import { finished, ROOT, scratch } from '../../support/scratch.js';

const own = (file) => readFileSync(join(ROOT, file), 'utf8');

function brokenProject() {
  const world = scratch();
  world.write('my skills, 100%/s/SKILL.md', skill('s', '[fees](references/fees.md)\n'));
  return world;
}

function runAction(world, inputs) {
  const { env, run } = parse(own('action.yml')).runs.steps.at(-1);
  const filled = Object.entries(env).map(([name, value]) => [name, inputs[/inputs\.(\w+)/.exec(value)[1]] ?? '']);
  const options = { env: { ...Object.fromEntries(filled), GITHUB_ACTION_PATH: ROOT } };
  return finished(world.launch('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], options));
}

test('the Action annotates the line, and fails the job', async () => {
  const { code, stdout } = await runAction(brokenProject(), { paths: 'my skills, 100%\n' });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^::error file=my skills%2C 100%25\/s\/SKILL\.md,line=5,title=broken-reference::.*%0AFix: /);
});

test('the Action passes options on, and writes SARIF', async () => {
  const world = brokenProject();
  await runAction(world, { args: '--max-tokens 5', sarif: 'tare.sarif' });
  const [{ tool, results }] = JSON.parse(world.read('tare.sarif')).runs;
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual([
    'skill-too-large',
    'broken-reference',
  ]);
  expect(results[1].locations[0].physicalLocation).toEqual({
    artifactLocation: { uri: 'my%20skills%2C%20100%25/s/SKILL.md' },
    region: { startLine: 5 },
  });
});

test("the pre-commit hook's command prints the line, the rule and the fix", async () => {
  const [{ entry }] = parse(own('.pre-commit-hooks.yaml'));
  const { code, stdout } = await brokenProject().tare(entry.split(' ').slice(1));
  expect(code).toBe(1);
  expect(stdout).toMatch(/ 5 +error +references\/fees\.md is not there\. +broken-reference\n +Fix: /);
});

test('a warning fails only under --strict, and both encodings are counted on request', async () => {
  const world = scratch();
  world.write('s/SKILL.md', skill('other', '继续之前，先逐行核对旧账本里的每一笔记录。\n'));
  const { code, stdout } = await world.tare(['lint', '--both-encodings', '--json']);
  const [{ tokens, tokensBy }] = JSON.parse(stdout).skills;
  expect([code, tokensBy.o200k_base]).toEqual([0, tokens]);
  expect(tokensBy.cl100k_base).toBeGreaterThan(tokens);
  expect((await world.tare(['lint', '--strict'])).code).toBe(1);
});

test('--rules lists each rule at its level', async () => {
  const { stdout } = await scratch().tare(['lint', '--rules']);
  for (const [rule, { severity }] of Object.entries(LINT_RULES))
    expect(stdout).toMatch(new RegExp(`^${rule} +${severity} +\\S`, 'm'));
});

test("the manual's template has no finding", async () => {
  const manual = own('docs/skills.md');
  const world = scratch();
  const [, template] = /^```text\n(---\nname: refund\n.*?)^```$/ms.exec(manual);
  world.write('refund/SKILL.md', template);
  for (const [path] of template.matchAll(/(?:steps|references)\/[\w-]+\.md/g)) world.write(`refund/${path}`, 'Text.\n');
  expect((await world.json(['lint'])).findings).toEqual([]);
});
