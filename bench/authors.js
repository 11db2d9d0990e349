// Times the commands for authors on a small and a large input, and `split` beside skill-check's. bench/lint.js times lint.
// Usage: node bench/authors.js SMALL_TOOLS LARGE_TOOLS SKILLS_FOLDER [ROUNDS]. Linux only: each runs in a network namespace.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const PEER = 'skill-check@1.2.0';
const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
/** A SKILL.md of more bytes is over the default budget. */
const OVERSIZED = 16_000;

const [small, large, source, rounds = '5'] = process.argv.slice(2);
if (![small, large, source].every((path) => path && fs.existsSync(path)) || !(Number(rounds) >= 1)) {
  console.error('Usage: node bench/authors.js SMALL_TOOLS LARGE_TOOLS SKILLS_FOLDER [ROUNDS]');
  process.exit(2);
}

const scratch = fs.mkdtempSync(join(tmpdir(), 'tare-bench-authors-'));
const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: scratch, NO_COLOR: '1', LC_ALL: 'C' };

/** Milliseconds by the clock and of processor time. */
function measure({ name, cwd = scratch, args }) {
  const isolated = [...(process.getuid() === 0 ? [] : ['--map-root-user']), '--net', 'bash', '-c'];
  const timing = ['TIMEFORMAT="%R %U %S"; time "$@"', 'bash', process.execPath, ...args];
  const { status, stderr } = spawnSync('unshare', [...isolated, ...timing], { cwd, env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${name} did not run (exit ${status}): ${stderr}`);
  const [clock, user, system] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { clock: clock * 1000, processor: (user + system) * 1000 };
}

/** A repository with one commit of a folder, and a change to one skill since. */
function repository(folder, name) {
  const dir = join(scratch, name);
  fs.cpSync(folder, dir, { recursive: true, dereference: true });
  execFileSync('chmod', ['-R', 'u+w', dir]);
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Skills']])
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: dir,
      env,
      stdio: 'ignore',
    });
  fs.appendFileSync(skillFiles(dir)[0], '\nOne more line.\n');
  return dir;
}

const skillFiles = (dir) =>
  fs
    .readdirSync(dir, { recursive: true })
    .flatMap((path) => (basename(path) === 'SKILL.md' ? resolve(dir, path) : []))
    .sort((a, b) => fs.statSync(a).size - fs.statSync(b).size);

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

try {
  execFileSync('npm', ['install', '--prefix', join(scratch, 'peer'), '--ignore-scripts', '--silent', PEER]);
  const peer = join(scratch, 'peer/node_modules/skill-check/bin/skill-check.js');
  const all = skillFiles(source);
  const oversized = all.filter((path) => fs.statSync(path).size > OVERSIZED);
  const arms = [
    { name: 'node, idle', args: ['-e', ''] },
    ...[small, large].flatMap((given) => {
      const [file, name] = [resolve(given), basename(given)];
      const earlier = join(scratch, `earlier-${name}`);
      fs.writeFileSync(earlier, JSON.stringify({ tools: JSON.parse(fs.readFileSync(file, 'utf8')).tools.slice(1) }));
      return [
        { name: `audit --from ${name}`, args: [TARE, 'audit', '--from', file] },
        { name: `audit --against FILE, ${name}`, args: [TARE, 'audit', '--from', file, '--against', earlier] },
        { name: `export --tools, ${name}`, args: [TARE, 'export', '--tools', `lean-${name}`, '--from', file] },
      ];
    }),
    ...[dirname(all[0]), source].map((folder, i) => ({
      name: `audit --against REF, skills: ${skillFiles(folder).length}`,
      cwd: repository(folder, `repository-${i}`),
      args: [TARE, 'audit', '--against', 'HEAD'],
    })),
    ...[oversized[0], oversized.at(-1)].flatMap((path) => {
      const size = `${Math.round(fs.statSync(path).size / 1000)} KB`;
      return [
        { name: `split, ${size}`, args: [TARE, 'split', dirname(path)] },
        { name: `${PEER} split-body, ${size}`, args: [peer, 'split-body', dirname(path), '--max-body-lines', '100'] },
      ];
    }),
  ];
  // The first round only warms the caches.
  const samples = Array.from({ length: Number(rounds) + 1 }, () => arms.map(measure)).slice(1);
  console.log(`${'Medians, ms'.padEnd(48)}  clock  processor`);
  for (const [i, { name }] of arms.entries()) {
    const [clock, processor] = ['clock', 'processor'].map((key) => median(samples.map((round) => round[i][key])));
    console.log(`${name.padEnd(48)}${clock.toFixed(0).padStart(7)}${processor.toFixed(0).padStart(11)}`);
  }
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
