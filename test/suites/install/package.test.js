// The package as users get it: a fresh clone, a packed tarball, a git URL. npm needs its registry here.
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import Ajv from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { blocksOf } from '../../support/docs.js';
import { finished, ROOT, scratch } from '../../support/scratch.js';

const LONG = 600_000;
const world = scratch(afterAll);
const clone = join(world.root, 'clone');
const filesystem = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
// What an outer `npm run` exports would point the inner npm at this checkout.
const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name));
// Otherwise npm asks the registry again about each locked package, which takes minutes.
const npmEnv = { ...Object.fromEntries(inherited), npm_config_prefer_offline: 'true' };

async function run(cwd, command, args, env = npmEnv) {
  const { code, stdout, stderr } = await finished(
    spawn(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] }),
  );
  expect(code, `${command} ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

beforeAll(async () => {
  const files = await run(ROOT, 'git', ['ls-files', '-z']);
  for (const file of files.split('\0').filter(Boolean)) fs.cpSync(join(ROOT, file), join(clone, file));
  // No install may depend on the API report, which only `npm run api` checks.
  fs.appendFileSync(join(clone, 'test/api/tare.api.md'), 'A stale line.\n');
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@localhost'];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    [...author, 'commit', '-qm', 'All'],
  ])
    await run(clone, 'git', args, world.env);
});

/** A skill's listing holds its path, so the scratch folder's name moves the counts by a few tokens. */
function isAlike(line, other) {
  const [a, b] = [line, other].map((text) => text.replace(/[ █-▏]+/g, ' ').split(/(\d[\d,.]*)/));
  const near = (x, y) => Math.abs(x.replaceAll(',', '') / y.replaceAll(',', '') - 1) < 0.01;
  return a.length === b.length && a.every((part, i) => part === b[i] || (i % 2 === 1 && near(part, b[i])));
}

test('`npm start` in a fresh clone prints what the README shows', { timeout: LONG }, async () => {
  const printed = (await run(clone, 'npm', ['start', '--silent'])).split('\n').map((line) => line.trimEnd());
  const [shown] = blocksOf('console').filter(({ name }) => name.startsWith('README.md'));
  const lines = shown.code.split('\n').filter((line) => line !== '...');
  expect(lines.length).toBeGreaterThan(10);
  expect(lines.filter((line) => !printed.some((other) => isAlike(line, other)))).toEqual([]);
});

const SOURCES = {
  'a packed tarball': async () => join(clone, (await run(clone, 'npm', ['pack', '--silent'])).trim()),
  'a git URL': async () => `git+${pathToFileURL(clone)}`,
};

describe.for(Object.keys(SOURCES))('installed from %s', (source) => {
  const dir = world.path(source);
  const tare = join(dir, 'node_modules/.bin/tare');
  const files = { command: process.execPath, args: [filesystem, dir] };

  beforeAll(async () => {
    world.write(`${source}/package.json`, { type: 'module', private: true });
    await run(dir, 'npm', ['install', '--no-audit', '--no-fund', await SOURCES[source]()]);
  }, LONG);

  test('no dependency has an install script', () => {
    const packages = Object.entries(JSON.parse(world.read(`${source}/package-lock.json`)).packages);
    expect(packages.length).toBeGreaterThan(10);
    expect(packages.filter(([, { hasInstallScript }]) => hasInstallScript).map(([name]) => name)).toEqual([]);
  });

  test('it takes 60 MB at most, and holds each page that its README links to', async () => {
    expect(Number.parseInt(await run(dir, 'du', ['-sk', 'node_modules']), 10) * 1024).toBeLessThanOrEqual(60e6);
    const links = [...world.read(`${source}/node_modules/tare/README.md`).matchAll(/\]\((?!https?:)([^)#]+)/g)];
    expect(links.length).toBeGreaterThan(10);
    expect(links.filter(([, file]) => !fs.existsSync(join(dir, 'node_modules/tare', file)))).toEqual([]);
  });

  test('audit weighs a real server and draws its report', async () => {
    world.write(`${source}/.cursor/mcp.json`, { mcpServers: { files } });
    const args = ['audit', '--host', 'cursor', '--trust', '--json', '--html', 'bill.html'];
    const [{ items }] = JSON.parse(await run(dir, tare, args, world.env)).hosts;
    expect(items.find(({ name }) => name === 'read_text_file').tokens).toBeGreaterThan(50);
    expect(world.read(`${source}/bill.html`)).toContain('read_text_file');
  });

  test('serve searches, calls, stores a long result and runs code', async () => {
    const tools = { 'files.read_text_file': { require: 'args.path.endsWith(".txt")' } };
    const config = world.write(`${source}/tare.yaml`, { servers: { files }, tools, expose: 'search', code: true });
    const path = world.write(`${source}/long.txt`, `${'filler line\n'.repeat(9000)}the needle\n`);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(
      new StdioClientTransport({ command: tare, args: ['serve', '--config', config], env: world.env }),
    );
    const call = (name, input) => client.callTool({ name, arguments: input });
    try {
      expect((await call('search_tools', { query: 'read a text file' })).content[0].text).toContain(
        'files.read_text_file',
      );
      const handle = (await call('call_tool', { name: 'files.read_text_file', arguments: { path } }))._meta[
        'tare/handle'
      ];
      expect((await call('read_result', { handle, grep: 'needle' })).content[0].text).toContain('the needle');
      const code = `const { content } = await tools.files.read_text_file(${JSON.stringify({ path })});
        return csv.parse(content as string).length > 8000;`;
      expect((await call('run_code', { code })).content[0].text).toBe('true');
    } finally {
      await client.close();
    }
  });

  test('the published schema takes each config of the manual, and refuses an unknown key', () => {
    const schema = JSON.parse(world.read(`${source}/node_modules/tare/dist/tare.schema.json`));
    const accepts = new Ajv({ strict: false, validateFormats: false }).compile(schema);
    expect(blocksOf('yaml').flatMap(({ name, code }) => (accepts(parse(code)) ? [] : name))).toEqual([]);
    expect(accepts({ sevrers: {} })).toBe(false);
  });
});

test("the manual's TypeScript checks against the packed declarations", async () => {
  const [source] = Object.keys(SOURCES);
  for (const name of [
    'ai',
    'openai',
    '@ai-sdk/anthropic',
    '@ai-sdk/openai',
    '@anthropic-ai/sdk',
    '@types/node',
    'zod',
  ]) {
    const link = world.path(`${source}/node_modules/${name}`);
    fs.mkdirSync(dirname(link), { recursive: true });
    if (!fs.existsSync(link)) fs.symlinkSync(join(ROOT, 'node_modules', name), link);
  }
  const snippets = blocksOf('ts');
  expect(snippets.length).toBeGreaterThan(2);
  for (const { name, code } of snippets)
    world.write(`${source}/manual/${name.replace(/\W/g, '-')}.ts`, `${code}export {};\n`);
  // Declarations that failed to resolve would make everything `any`, and this line would then pass unmarked.
  const typed = `import { audit } from 'tare';\n// @ts-expect-error\nexport const n: string | undefined = (await audit()).hosts[0]?.everyTurn;\n`;
  world.write(`${source}/manual/typed.ts`, typed);
  const compilerOptions = {
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
    strict: true,
    noEmit: true,
    skipLibCheck: true,
  };
  world.write(`${source}/tsconfig.json`, { compilerOptions, include: ['manual'] });
  const tsc = (...args) =>
    run(world.path(source), process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...args]);
  expect(await tsc()).toBe('');
  // Our declarations must not name a package that users lack.
  world.write(`${source}/whole.json`, {
    compilerOptions: { ...compilerOptions, skipLibCheck: false },
    files: ['manual/typed.ts'],
  });
  expect(await tsc('-p', 'whole.json')).toBe('');
});
