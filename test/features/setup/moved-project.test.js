import { cpSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { messages, place } from './places.js';

async function adopted(copy) {
  const here = place();
  here.write('.mcp.json', { mcpServers: { p: { ...here.small().entry, env: { TOKEN: 'hunter2' } } } });
  const original = here.read('.mcp.json');
  await here.init('claude-code', { force: true, hooks: true });
  const dir = join(here.root, 'elsewhere');
  copy(here.dir, dir, { recursive: true });
  return { here, dir, original, read: (file) => readFileSync(join(dir, file), 'utf8') };
}

test.for([
  ['moved', renameSync],
  ['copied', cpSync],
])('in a project that was %s, init points the entry and the hooks at its own tare.yaml', async ([, copy]) => {
  const { here, dir, read } = await adopted(copy);
  const { code, stdout } = await here.tare(['init', '--host', 'claude-code', '--yes', '--trust'], { cwd: dir });
  expect([code, stdout.match(/(?:Error|Warning).*/g)]).toEqual([0, [expect.stringContaining('No refusal was tried')]]);
  for (const file of ['.mcp.json', '.claude/settings.local.json']) {
    expect(read(file)).toContain(join(dir, 'tare.yaml'));
    expect(read(file)).not.toContain(here.dir);
  }
  expect((await here.init('claude-code', { dir })).files).toEqual([]);
});

test("a clone's tare.yaml is not handed to the host without consent", async () => {
  const { here, dir } = await adopted(cpSync);
  await expect(here.init('claude-code', { dir, trust: false })).rejects.toThrow('pass --trust');
});

test.for([false, true])('undo follows a project that was moved (mended by init since: %s)', async (mend) => {
  const { here, dir, original, read } = await adopted(renameSync);
  if (mend) expect(messages(await here.init('claude-code', { dir }), 'gateway-mended')).toHaveLength(1);
  await here.undo({ dir });
  expect([read('.mcp.json'), ...['tare.yaml', '.claude'].map((name) => existsSync(join(dir, name)))]).toEqual([
    original,
    false,
    false,
  ]);
});
