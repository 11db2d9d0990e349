// Gemini CLI and pi read a project's hooks only in the folder that they start in.
import { mkdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { finished } from '../../support/scratch.js';
import { place } from './places.js';

const USER_FILE = '~/.gemini/settings.json';

function twoProjects() {
  const here = place();
  const dirs = ["ann's shop", "ann's shop 2"].map(here.path);
  for (const dir of dirs) here.write(`${dir}/tare.yaml`, { tools: { 'host.*': { require: 'false' } } });
  return { ...here, dirs };
}

async function refusalsIn(here, cwd) {
  mkdirSync(cwd, { recursive: true });
  const event = { hook_event_name: 'BeforeTool', session_id: 's', cwd, tool_name: 'write_file', tool_input: {} };
  const answers = JSON.parse(here.read(USER_FILE)).hooks.BeforeTool.map(({ hooks: [{ command }] }) => {
    const child = here.launch('/bin/sh', ['-c', command], { cwd });
    child.stdin.end(JSON.stringify(event));
    return finished(child);
  });
  return (await Promise.all(answers)).map(({ code, stdout }) => code !== 0 || stdout.includes('deny'));
}

test("Gemini CLI's entries in the user's file answer below their own project alone", async () => {
  const here = twoProjects();
  const [first, second] = here.dirs;
  for (const dir of here.dirs) await here.init('gemini-cli', { dir, hooks: true });
  expect(await refusalsIn(here, `${first}/src`)).toEqual([true, false]);
  expect(await refusalsIn(here, `${second}/src/deep`)).toEqual([false, true]);
  expect(await refusalsIn(here, first)).toEqual([false, false]);
  rmSync(first, { recursive: true });
  expect(await refusalsIn(here, `${first}/src`)).toEqual([false, false]);
});

test('below two nested inits of Gemini CLI, only the nearer judges a call, so `once` lets the first through', async () => {
  const here = place();
  here.write('tare.yaml', { tools: { 'host.write_file': { once: { per: 'args' } } } });
  mkdirSync(here.path('app'));
  for (const dir of [here.dir, here.path('app')]) await here.init('gemini-cli', { dir, hooks: true });
  expect(await refusalsIn(here, here.path('app/src/deep'))).toEqual([false, false]);
  expect(await refusalsIn(here, here.path('app/src'))).toEqual([false, true]);
  expect(await refusalsIn(here, here.path('docs'))).toEqual([true, false]);
});

test.for(['gemini-cli', 'pi'])('%s: init writes them once, and undo takes back only its own', async (host) => {
  const here = twoProjects();
  const [first, second] = here.dirs;
  const inHome = () => Object.entries(here.snapshot()).filter(([path]) => path.startsWith(here.home));
  const names = (dir) => inHome().some(([, text]) => text.includes(`${dir.slice(-6)}/tare.yaml`));
  for (const dir of here.dirs) await here.init(host, { dir, hooks: true });
  expect(await here.init(host, { dir: first, hooks: true })).toMatchObject({ hooks: 'present', files: [] });
  await here.undo({ dir: first });
  expect(here.dirs.map(names)).toEqual([false, true]);
  await here.undo({ dir: second });
  expect(here.dirs.map(names)).toEqual([false, false]);
});
