// Follows docs/tutorial.md as a reader does: each command in the practice shell, with the real Claude Code on the PATH.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blocksOf, PAGES } from '../../support/docs.js';
import { finished, ROOT } from '../../support/scratch.js';
import { realHost } from './harness.js';
import { isClose } from './tokens.js';

const PAGE = 'docs/tutorial.md';
const NEXT = '=== next command';
const numbersIn = (text, pattern) =>
  pattern
    .exec(text)
    .slice(1)
    .map((digits) => Number(digits.replaceAll(',', '')));

test('the tutorial leads to a saving that the real host shows, and back', async () => {
  const commands = blocksOf('sh')
    .filter(({ name }) => name.startsWith(PAGE))
    .flatMap(({ code }) => code.trim().split('\n'));
  const shell = realHost('claude-code').launch(process.execPath, [join(ROOT, 'examples/practice.js')]);
  shell.stdin.end(['set -e', ...commands.map((command) => `echo ${NEXT}; ${command} </dev/null`), ''].join('\n'));
  const { code, stdout, stderr } = await finished(shell);
  expect(code, stdout + stderr).toBe(0);

  const outputs = stdout.split(NEXT).slice(1);
  const outputsOf = (pattern) => outputs.filter((_, i) => pattern.test(commands[i]));
  const [before, after, undone] = outputsOf(/--probe/).flatMap((text) => numbersIn(text, /sends ([\d,]+) tokens/));
  const [from, to] = numbersIn(outputsOf(/tune.*--yes/)[0], /goes from ([\d,]+) to ([\d,]+) tokens/);
  expect(from - to).toBeGreaterThan(3000);
  expect(isClose(from - to, before - after), `promised ${from - to}, measured ${before - after}`).toBe(true);
  expect(isClose(undone, before), `${undone} after undo, ${before} before`).toBe(true);
  expect(outputsOf(/handoff/)[0]).toContain('Never touch the migrations');
  expect(outputsOf(/recall/)[0]).toContain('Run the tests.');

  const { text } = PAGES.find(({ page }) => page === PAGE);
  const quoted = [...text.matchAll(/(?:says|ends with) `([^`]+)`/g)].map(([, words]) => words);
  expect(quoted).toHaveLength(3);
  for (const words of quoted) expect(stdout).toContain(words);
});
