// Times `tare lint` beside claude-code-lint on the same skills, and on ten times as many.
// Usage: node bench/lint.js SKILLS_FOLDER [ROUNDS]. Linux only: both run in a network namespace of their own.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PEER = 'claude-code-lint@0.5.0';
const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));

const [source, rounds = '7'] = process.argv.slice(2);
if (!source || !fs.existsSync(source) || !(Number(rounds) >= 1)) {
  console.error('Usage: node bench/lint.js SKILLS_FOLDER [ROUNDS]');
  process.exit(2);
}

const skills = fs
  .readdirSync(source, { recursive: true })
  .filter((path) => basename(path) === 'SKILL.md')
  .map((path) => join(source, dirname(path)));
const scratch = fs.mkdtempSync(join(tmpdir(), 'tare-bench-lint-'));

/** A project with each skill `copies` times under .claude/skills, which is where the peer looks. */
function project(copies) {
  const dir = join(scratch, `times-${copies}`);
  for (let copy = 0; copy < copies; copy++) {
    for (const skill of skills) {
      let target = join(dir, '.claude/skills', basename(skill));
      for (let n = 2; fs.existsSync(target); n++) target = join(dir, '.claude/skills', `${basename(skill)}-${n}`);
      fs.cpSync(skill, target, { recursive: true, dereference: true });
    }
  }
  execFileSync('chmod', ['-R', 'u+w', dir]);
  return dir;
}

function installPeer() {
  const prefix = join(scratch, 'peer');
  execFileSync('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--silent', PEER], { stdio: 'inherit' });
  return join(prefix, 'node_modules/claude-code-lint/bin/claudelint');
}

function milliseconds({ name, cwd, args }) {
  const env = { PATH: process.env.PATH, HOME: fs.mkdtempSync(join(scratch, 'home-')), NO_COLOR: '1' };
  const isolated = [...(process.getuid() === 0 ? [] : ['--map-root-user']), '--net', process.execPath, ...args];
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync('unshare', isolated, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  const taken = performance.now() - started;
  // Both exit 1 on findings, as a crash does, so a run counts only if it reported on a skill.
  if (status > 1 || !stdout.includes('SKILL.md')) throw new Error(`${name} did not run (exit ${status}): ${stderr}`);
  return taken;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

try {
  const [once, tenfold] = [project(1), project(10)];
  const arms = [
    { name: `${PEER}, ${skills.length} skills`, cwd: once, args: [installPeer(), 'validate-skills'] },
    { name: `tare lint, ${skills.length} skills`, cwd: once, args: [TARE, 'lint'] },
    { name: `tare lint, ${skills.length * 10} skills`, cwd: tenfold, args: [TARE, 'lint'] },
  ];
  // The first round only warms the file cache.
  const samples = Array.from({ length: Number(rounds) + 1 }, () => arms.map(milliseconds)).slice(1);
  const medians = arms.map((_, i) => median(samples.map((round) => round[i])));
  const [peer, own, large] = medians;
  for (const [i, { name }] of arms.entries()) console.log(`${name.padEnd(40)}${medians[i].toFixed(0).padStart(7)} ms`);
  console.log(`tare against the peer: ${(own / peer).toFixed(2)}`);
  console.log(`ten times the skills: ${(large / own).toFixed(2)} times as long`);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
