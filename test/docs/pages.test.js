import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { blocksOf, FENCE, PAGES } from '../support/docs.js';
import { ROOT, scratch } from '../support/scratch.js';

const proseOf = (text) => text.replace(FENCE, '');
const anchorsOf = (text) =>
  [...proseOf(text).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test.for(blocksOf('yaml'))('the config at $name loads', ({ code }) => {
  expect(parseConfig(code, '/project/tare.yaml').path).toBe('/project/tare.yaml');
});

test.for(PAGES)('each link of $page leads somewhere', ({ page, text }) => {
  const links = [
    ...proseOf(text)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\((?!https?:)([^)\s]+)\)/g),
  ];
  const broken = links.flatMap(([, link]) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    const linked = PAGES.find((other) => other.page === target);
    return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(linked?.text ?? '').includes(anchor)) ? [] : link;
  });
  expect(broken).toEqual([]);
});

test('the README names every page', () => {
  const readme = PAGES.find(({ page }) => page === 'README.md').text;
  expect(
    PAGES.filter(({ page }) => page !== 'README.md' && !readme.includes(`(${page})`)).map(({ page }) => page),
  ).toEqual([]);
});

test('the headline of the READMEs and the demo is the figure in docs/fresh-start.md', () => {
  const read = (file) => readFileSync(join(ROOT, file), 'utf8');
  const [, conversations, share] = /On ([\d,]+) public conversations.*?\*\*(\d+%) of the whole bill/s.exec(
    read('docs/fresh-start.md'),
  );
  for (const file of ['README.md', 'README.zh-CN.md', 'examples/demo.js'])
    expect(read(file), file).toMatch(new RegExp(` ${conversations} \\D+${share}`));
});

test('each command line in the manual uses a command and flags that exist', async () => {
  const world = scratch();
  const used = new Map();
  for (const { code } of blocksOf('sh')) {
    for (const [, command, rest] of code.matchAll(/^tare ([a-z]+)([^#|\n]*)/gm))
      used.set(command, [...(used.get(command) ?? []), ...(rest.match(/(?<= )--[a-z-]+/g) ?? [])]);
  }
  expect(used.size).toBeGreaterThan(10);
  for (const [command, flags] of used) {
    const subcommands = command === 'flow' ? [[], ['list'], ['show'], ['abort']] : [[]];
    const helps = await Promise.all(subcommands.map((more) => world.tare([command, ...more, '--help'])));
    expect(helps[0].code, command).toBe(0);
    const known = helps.flatMap(({ stdout }) => stdout.match(/--[a-z-]+/g));
    expect(
      flags.filter((flag) => !known.includes(flag)),
      command,
    ).toEqual([]);
  }
});
