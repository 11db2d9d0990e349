// Makes a checkout ready: installs what the lock file names, unless that is done, and builds.
// With --package it also writes the type declarations and the config's schema, which a published package needs.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function run(command, args) {
  const { status } = spawnSync(command, args, {
    stdio: ['ignore', 2, 2],
    shell: command === 'npm' && process.platform === 'win32',
  });
  if (status !== 0) process.exit(status ?? 1);
}

const readJson = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {});

function isInstalled() {
  const { packages } = readJson('package-lock.json');
  const needed = Object.entries(packages).filter(([folder, { optional }]) => folder !== '' && !optional);
  return needed.every(([folder, { version }]) => readJson(`${folder}/package.json`).version === version);
}

if (!isInstalled()) {
  console.error('Installing the packages that build tare. The first time, this can take a minute or two.');
  // The last two flags undo what `npm install --global GIT-URL` passes down to this script.
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--include=dev', '--global=false', '--prefix=.']);
}

const { build } = await import('tsdown');
await build({ logLevel: 'warn' });

if (process.argv.includes('--package')) {
  rmSync('dist/types', { recursive: true, force: true });
  run(process.execPath, ['scripts/types.js', '--no-report']);
  const { configJsonSchema } = await import('../dist/index.js');
  writeFileSync('dist/tare.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
}
