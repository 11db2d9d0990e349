// Times `tare audit` and `tare tune` on a crowded set-up with a month of history, and as each part of it grows tenfold.
// Usage: node bench/plan.js CATALOGS_FOLDER [ROUNDS] [WORD]. The folder holds saved lists of tools; WORD picks cases.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { WRITERS, writeHistory } from '../test/features/usage/transcripts.js';

const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
const REPLAY = fileURLToPath(new URL('../test/suites/hosts/replay-server.js', import.meta.url));

const [source, rounds = '3', word = ''] = process.argv.slice(2);
if (!source || !fs.existsSync(source) || !(Number(rounds) >= 1)) {
  console.error('Usage: node bench/plan.js CATALOGS_FOLDER [ROUNDS] [WORD]');
  process.exit(2);
}

const realTools = fs
  .readdirSync(source)
  .filter((name) => name.endsWith('.json'))
  .flatMap((name) => JSON.parse(fs.readFileSync(join(source, name), 'utf8')).tools ?? []);
const scratch = fs.mkdtempSync(join(tmpdir(), 'tare-bench-plan-'));
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const skillText = (name) =>
  `---\nname: ${name}\ndescription: Use when the user asks about ${name}, its settings or the reports that it makes each week.\n---\nDo it.\n`;

/** One server with so many real tools, of which the history calls one. */
function setUp({ tools = 0, skills = 0, plugins = 0, projects = 0, folders = 0, host = 'claude-code' }) {
  const root = fs.mkdtempSync(join(scratch, 'case-'));
  const home = join(root, 'home');
  const dir = join(root, 'project');
  const path = (name) => name.replace(/^~/, home);
  function write(name, content) {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    return path(name);
  }
  fs.mkdirSync(dir);
  const listed = times(tools, (i) => ({ ...realTools[i % realTools.length], name: `op_${i}` }));
  const server = { command: process.execPath, args: [REPLAY, write('~/tools.json', { tools: listed })] };
  const state = { allowedTools: [], history: times(20, (i) => ({ display: `An earlier prompt, number ${i}.` })) };
  write('~/.claude.json', {
    mcpServers: tools > 0 ? { big: server } : {},
    projects: Object.fromEntries(times(projects, (i) => [`/gone/project-${i}`, state])),
  });
  times(skills, (i) => write(`~/.claude/skills/s${i}/SKILL.md`, skillText(`s${i}`)));
  const installed = times(plugins, (i) => {
    const installPath = path(`~/.claude/plugins/cache/p${i}`);
    write(`${installPath}/skills/work${i}/SKILL.md`, skillText(`work${i}`));
    return [`p${i}@market`, [{ scope: 'user', installPath }]];
  });
  write('~/.claude/plugins/installed_plugins.json', { version: 2, plugins: Object.fromEntries(installed) });
  write('~/.claude/settings.json', { enabledPlugins: Object.fromEntries(installed.map(([id]) => [id, true])) });
  if (host === 'codex') {
    const tables = times(plugins, (i) => {
      write(`~/.codex/plugins/cache/market/p${i}/1.0.0/.codex-plugin/plugin.json`, { name: `p${i}` });
      const skill = write(`~/.codex/plugins/cache/market/p${i}/1.0.0/skills/work${i}/SKILL.md`, skillText(`work${i}`));
      // Its history lists no skills, so their age is the proof that they were offered.
      fs.utimesSync(skill, 0, 0);
      return `[plugins."p${i}@market"]\nenabled = true\n`;
    });
    write('~/.codex/config.toml', tables.join('\n'));
  }
  const env = { HOME: home, PATH: join(root, 'none'), TARE_SYSTEM_ROOT: join(root, 'none') };
  const calls = [{ tool: 'Bash' }, { server: 'big', tool: 'op_1' }];
  writeHistory({ root, home, dir, env, path, write }, host, calls, { days: 30, turns: 50 });
  for (const cwd of times(folders, (i) => join(root, `other-${i}`))) {
    write(join(cwd, 'CLAUDE.md'), `Notes on ${cwd}.`);
    const steps = [{ prompt: 'Go.' }, { id: cwd, usage: { input: 20_000 } }];
    WRITERS[host]({ write }, steps, { session: basename(cwd), start: Date.now(), cwd });
  }
  return { dir, env, host };
}

/** On a busy machine, only the CPU time says something. */
const TELL_CPU = `data:text/javascript,process.on('exit', () => { const { user, system } = process.cpuUsage(); console.error('cpu', user + system); })`;

function run({ dir, env, host }, args) {
  const started = performance.now();
  const command = [...process.execArgv, '--import', TELL_CPU, TARE, ...args, '--host', host, '--json'];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: dir, env, maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`tare ${args[0]} exited with ${status}: ${stderr}`);
  return {
    ms: performance.now() - started,
    cpu: Number(/cpu (\d+)\s*$/.exec(stderr)?.[1]) / 1000,
    report: JSON.parse(stdout),
  };
}

/** The ms from Ctrl-C to the end of a tune that is interrupted after `ms`. */
async function stopTime({ dir, env, host }, ms) {
  const child = spawn(process.execPath, [TARE, 'tune', '--dry-run', '--host', host], {
    cwd: dir,
    env,
    stdio: 'ignore',
  });
  const ended = once(child, 'exit');
  await sleep(ms);
  const sent = performance.now();
  child.kill('SIGINT');
  await ended;
  return performance.now() - sent;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const CASES = {
  'nothing but the history': {},
  '627 tools': { tools: 627 },
  '6,270 tools': { tools: 6270 },
  '100 skills': { skills: 100 },
  '1,000 skills': { skills: 1000 },
  '100 skills, 100 projects': { skills: 100, folders: 100 },
  '30 plugins': { plugins: 30 },
  '300 plugins': { plugins: 300 },
  '100 plugins of Codex': { plugins: 100, host: 'codex' },
  '300 plugins of Codex': { plugins: 300, host: 'codex' },
  '1,000 plugins of Codex': { plugins: 1000, host: 'codex' },
  '1 MB of .claude.json': { tools: 30, projects: 550 },
  '10 MB of .claude.json': { tools: 30, projects: 5500 },
};

try {
  console.log(
    `${''.padEnd(26)}${'audit: ms (CPU)'.padStart(18)}${'tune: ms (CPU)'.padStart(18)}  Ctrl-C: worst ms  tokens a turn that tune cuts`,
  );
  for (const [name, sizes] of Object.entries(CASES).filter(([each]) => each.includes(word))) {
    const world = setUp(sizes);
    const samples = times(Number(rounds), () => [
      run(world, ['audit']),
      run(world, ['tune', '--dry-run', '--apply', 'plugin:*']),
    ]);
    const middle = (i, field) => median(samples.map((round) => round[i][field])).toFixed(0);
    const cells = [0, 1].map((i) => `${middle(i, 'ms')} (${middle(i, 'cpu')})`.padStart(18));
    const [{ before, after }] = samples[0][1].report.hosts;
    let worst = 0;
    for (const part of [0.3, 0.5, 0.7, 0.9]) worst = Math.max(worst, await stopTime(world, part * middle(1, 'ms')));
    cells.push(worst.toFixed(0).padStart(18));
    console.log(`${name.padEnd(26)}${cells.join('')}  ${before - after} of ${before}`);
  }
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
