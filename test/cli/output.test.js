import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WRITERS } from '../features/usage/transcripts.js';
import { ROOT, scratch } from '../support/scratch.js';

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());

function withPrompts(host, prompts) {
  const world = scratch();
  for (const [i, prompt] of prompts.entries()) {
    const turn = {
      id: `t${i}`,
      usage: { input: 900, output: 9 },
      calls: [{ id: `c${i}`, tool: 'Bash', args: { command: prompt } }],
    };
    WRITERS[host](world, [{ prompt }, turn], {
      session: `s${i}`,
      // Codex turns with the same time and counts are copies of one another, as in a fork.
      start: Date.now() - 3_600_000 + i * 1000,
      cwd: world.dir,
      meta: { cwd: world.dir },
    });
  }
  return world;
}

test.for(['claude-code', 'codex'])(
  'a secret in a prompt to %s reaches no report, and nothing that tare stores',
  async (host) => {
    // The last is where a label is cut.
    const world = withPrompts(host, [
      'deploy --api-key Plum7Jar97 now',
      'try Plum7Jar96',
      `${'go '.repeat(12)}DB_PASSWORD="Plum7 ${'long '.repeat(60)}end"`,
    ]);
    world.env.TARE_HOME = world.path('state');
    world.env.SHOP_TOKEN = 'Plum7Jar96';
    const commands = [
      ['usage', '--by', 'task', '--html', 'usage.html'],
      ['usage', '--by', 'task', '--csv'],
      ['usage', '--by', 'session', '--json'],
      ['explain', 's0', '--html', 'explain.html'],
    ];
    for (const command of commands) {
      const { stdout, stderr } = await world.tare(command);
      expect(stdout, stderr).toContain('deploy --api-key ***');
      expect(stdout + stderr).not.toContain('Plum7');
    }
    expect(filesIn(world.dir).filter((name) => world.read(name).includes('Plum7'))).toEqual([]);
  },
);

test('a text that no command thought to mask is masked in its table, JSON, page and error', async () => {
  const world = scratch();
  world.write('runs.csv', 'arm,task,cost\nnone,a,2\nTOKEN=Plum7Jar98,a,1\nwith Plum7Jar99,a,1\n');
  const env = { SHOP_TOKEN: 'Plum7Jar99' };
  for (const flags of [
    ['--html', 'page.html'],
    ['--json'],
    ['--baseline', 'TOKEN=Plum7Jar97'],
    ['--api-key=Plum7Jar96'],
  ]) {
    const { stdout, stderr } = await world.tare(['compare', 'runs.csv', ...flags], { env });
    expect(stdout + stderr).toContain('=***');
    expect(stdout + stderr).not.toContain('Plum7');
  }
  expect(world.read('page.html')).not.toContain('Plum7');
});

test('only these files write past the masks of cli/output.ts, and none of it is a report', () => {
  const writesItself = (name) =>
    /process\.std(?:out|err)\.write|console\.\w+\(/.test(readFileSync(join(ROOT, 'src', name), 'utf8'));
  const files = filesIn(join(ROOT, 'src')).filter((name) => !name.startsWith('sandbox') && !name.endsWith('.entry.ts'));
  expect(files.filter(writesItself).sort()).toEqual([
    'cli/commands/hook.ts',
    'cli/commands/join.ts',
    'cli/commands/statusline.ts',
    'cli/output.ts',
    'cli/top-level.ts',
  ]);
});

/** Settings, backups, credentials, caches and figures: they need every byte, or hold no text of a person's. */
const WRITE_EXACTLY = `
  cli/commands/audit.ts cli/commands/export.ts cli/own-files.ts config/access/trust.ts config/moved-state.ts core/files.ts embeddings/vector-cache.ts
  features/audit/probe/kept-tables.ts features/audit/probe/measure-table.ts features/compare/trial/agent.ts
  features/handoff/offer-state.ts features/setup/backups.ts features/setup/change-status.ts
  features/setup/changes.ts features/setup/export-skill.ts features/setup/git-exclude.ts features/tune/trial-arms.ts
  features/usage/told-limits.ts gateway/keep-alive/socket.ts hosts/releases.ts mcp/upstream/oauth/credentials.ts
  mcp/upstream/oauth/lock.ts mcp/upstream/pool/cache.ts runtime/hooks/digest.ts
  runtime/hooks/evaluator/host-budget.ts runtime/hooks/sessions.ts skills/split/write.ts tokens/budget/remembered.ts`.split(
  /\s+/,
);

test('code that stores a record passes it through maskedJsonText, or is listed as needing every byte', () => {
  const unmasked = filesIn(join(ROOT, 'src')).filter((name) => {
    const code = readFileSync(join(ROOT, 'src', name), 'utf8');
    return /(?:write|append)File\w*\(/.test(code) && !code.includes('maskedJsonText');
  });
  expect(unmasked.filter((name) => !WRITE_EXACTLY.includes(name) && !/\.entry\.ts$|\/probe\.ts$/.test(name))).toEqual(
    [],
  );
});

test('--html replaces a page that tare wrote, and no other file', async () => {
  const world = scratch();
  world.write('runs.csv', 'arm,task,cost\nnone,a,2\nx,a,1\n');
  const compare = (page) => world.tare(['compare', 'runs.csv', '--html', page]);
  expect([(await compare('own.html')).code, (await compare('own.html')).code]).toEqual([0, 0]);
  const mine = '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>My shop</title>';
  world.write('index.html', mine);
  expect(await compare('index.html')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is not a page that tare wrote'),
  });
  expect(world.read('index.html')).toBe(mine);
});

test.for([
  ['audit', '--save'],
  ['audit', '--probe', '--save-request'],
  ['tune', '--host', 'claude-code', '--apply', 'tool:Workflow', '--trial'],
])("%s leaves a file of the user's as it is", async (command) => {
  const world = scratch();
  const mine = '{ "requests": [1], "tools": [] }';
  world.write('mine.json', mine);
  const { code, stderr } = await world.tare([...command, 'mine.json']);
  expect([code, stderr, world.read('mine.json')]).toEqual([2, expect.stringContaining('Name another file'), mine]);
});
