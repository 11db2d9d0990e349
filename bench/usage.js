// Holds `tare usage` against ccusage and tokscale on generated transcripts: equal totals, time, and memory.
// node bench/usage.js [FOLDER] [--timed-mb 500] [--streamed-mb 1000] [--runs 5] [--ccusage BIN] [--prices FILE]
// FOLDER holds real transcripts of Claude Code at any depth, plain or gzipped. They are timed, with copies up to that size.
// Without BIN it installs ccusage from npm into a scratch folder, and likewise tokscale's build for Linux on x64.
// FILE is LiteLLM's model_prices_and_context_window.json, which tokscale would fetch. Without it tokscale prices nothing.
// All programs get a scratch home, and run offline.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { claudeLines, jsonLines, START, WRITERS } from '../test/features/usage/transcripts.js';

const CCUSAGE = 'ccusage@20.0.24';
const TOKSCALE = { name: '@tokscale/cli-linux-x64-gnu', version: '4.17.0' };
const CCUSAGE_NAMES = { 'claude-code': 'claude', codex: 'codex', opencode: 'opencode', 'gemini-cli': 'gemini' };
const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
const SAY_PEAK = [
  '--import',
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))',
];

const {
  values: flags,
  positionals: [folder],
} = parseArgs({
  allowPositionals: true,
  options: {
    'timed-mb': { type: 'string', default: '500' },
    'streamed-mb': { type: 'string', default: '1000' },
    ccusage: { type: 'string' },
    prices: { type: 'string' },
    runs: { type: 'string', default: '5' },
  },
});
const root = fs.mkdtempSync(join(tmpdir(), 'tare-bench-usage-'));

let seed = 7;
const random = (below) => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % below;
};

const SOURCE = Array.from(
  { length: 800 },
  (_, i) => `${i}→  const name${i} = await load("./part-${i}.ts", { retries: ${i % 7} });\n`,
).join('');
const TOOLS = [
  { tool: 'Read' },
  { tool: 'Bash' },
  { tool: 'Edit' },
  ...['list', 'get', 'find'].map((tool) => ({ server: 'tasks', tool })),
];

/** A coding session: most results are short, and one in ten is a file of up to 30,000 characters. */
function conversation(name, turns) {
  return Array.from({ length: turns }, (_, i) => {
    const result = SOURCE.slice(0, random(10) === 0 ? random(30_000) : random(2000));
    const call = {
      id: `call_${name}_${i}`,
      ...TOOLS[random(TOOLS.length)],
      args: { text: SOURCE.slice(0, random(400)) },
      result,
    };
    const usage = {
      input: 1 + random(50),
      output: 20 + random(800),
      read: 20_000 + 600 * (i % 200),
      write: random(2000),
      write1h: random(2) * 300,
    };
    const turn = { id: `msg_${name}_${i}`, text: SOURCE.slice(0, random(600)), usage, calls: [call] };
    return [
      ...(i % 200 === 199 ? [{ compact: true }] : []),
      ...(i % 20 === 0 ? [{ prompt: `Do task ${i}.` }] : []),
      turn,
    ];
  }).flat();
}

function homeNamed(name) {
  const home = join(root, name);
  const path = (file) => join(home, file.slice(2));
  function write(file, text) {
    fs.mkdirSync(dirname(path(file)), { recursive: true });
    fs.appendFileSync(path(file), text);
  }
  return { home, path, write };
}

/** Conversations of 200 turns. With `oneFile` they share one file, whose last line is torn. */
function claudeHome(name, megabytes, oneFile) {
  const world = homeNamed(name);
  for (let [bytes, n] = [0, 0]; bytes < megabytes * 1e6; n++) {
    const session = oneFile ? 'all' : `s${n}`;
    const text = jsonLines(claudeLines(conversation(n, 200), { session, start: START + n * 3_600_000 }));
    world.write(`~/.claude/projects/p/${session}.jsonl`, text);
    bytes += Buffer.byteLength(text);
  }
  if (oneFile) world.write('~/.claude/projects/p/all.jsonl', '{"type":"assistant","mess');
  return world.home;
}

/** Each copy has ids of its own, so that none is taken for a resumed conversation. */
function copiedHome(megabytes) {
  const world = homeNamed('timed');
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => /\.jsonl(?:\.gz)?$/.test(name));
  for (let [bytes, n] = [0, 0]; bytes < megabytes * 1e6; n++) {
    const name = names[n % names.length];
    const read = fs.readFileSync(join(folder, name));
    const round = Math.floor(n / names.length);
    const text = String(name.endsWith('.gz') ? gunzipSync(read) : read).replace(
      /"(msg_|req_|sessionId":")/g,
      `"$1${round}-`,
    );
    world.write(`~/.claude/projects/p/s${n}.jsonl`, text);
    bytes += Buffer.byteLength(text);
  }
  return world.home;
}

function byLastTime(dir) {
  const files = fs.readdirSync(dir).flatMap((name) => {
    const path = join(dir, name);
    const bytes = fs.readFileSync(path);
    const at = bytes.lastIndexOf('"timestamp":"') + '"timestamp":"'.length;
    const last = Date.parse(bytes.toString('latin1', at, at + 24));
    return last ? { path, last, bytes: bytes.length } : [];
  });
  return files.sort((a, b) => a.last - b.last);
}

const peakMb = ({ stderr }) => ((Number(/^\d+$/m.exec(stderr)) * 1024) / 1e6).toFixed(0);

function timeStatusLine(home) {
  const transcript_path = join(home, '.claude/projects/p/s0.jsonl');
  const context_window = { context_window_size: 200_000, current_usage: { cache_read_input_tokens: 90_000 } };
  const input = JSON.stringify({ model: { id: 'claude-sonnet-4-6' }, transcript_path, context_window });
  function time(args) {
    const started = performance.now();
    execFileSync(process.execPath, args, { input, cwd: home, env: { HOME: home } });
    return { ms: performance.now() - started };
  }
  const pairs = Array.from({ length: 21 }, () => [time([TARE, 'statusline']), time(['-e', '0'])]);
  const [line, empty] = [0, 1].map((i) => median(pairs.map((pair) => pair[i])));
  console.log(`status line: ${(line / empty).toFixed(2)} times an empty Node process (${empty.toFixed(0)} ms)`);
}

/** `cpu` is the processor time of the program and its children in milliseconds, from the shell's `times`. */
function run(args, home, { program = process.execPath, env } = {}) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync('/bin/bash', ['-c', '"$@" && times >&2', 'bash', program, ...args], {
    cwd: home,
    env: { HOME: home, ...env },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    maxBuffer: 1e9,
  });
  const ms = performance.now() - started;
  if (status !== 0) throw new Error(`${args.join(' ')} ended with ${status}: ${stderr}`);
  const times = [...stderr.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  const cpu = times.reduce((sum, [, minutes, seconds]) => sum + 60_000 * minutes + 1000 * seconds, 0);
  return { ms, cpu, stderr, ...(stdout.startsWith('{') && JSON.parse(stdout)) };
}

function install(name) {
  execFileSync('npm', ['install', '--prefix', root, '--ignore-scripts', '--no-audit', '--no-fund', name], {
    stdio: 'ignore',
  });
}

function installTokscale() {
  install(`${TOKSCALE.name}@${TOKSCALE.version}`);
  const program = join(root, 'node_modules', TOKSCALE.name, 'bin/tokscale');
  const data = flags.prices && JSON.parse(fs.readFileSync(flags.prices, 'utf8'));
  return (home) => {
    const cached = join(home, '.config/tokscale/cache/pricing-litellm.json');
    fs.mkdirSync(dirname(cached), { recursive: true });
    if (data) fs.writeFileSync(cached, JSON.stringify({ timestamp: Math.floor(Date.now() / 1000), data }));
    return run(['--json', '--no-spinner'], home, { program, env: { TOKSCALE_PRICING_CACHE_ONLY: '1' } });
  };
}

function installCcusage() {
  if (!flags.ccusage) install(CCUSAGE);
  const program = fs.realpathSync(flags.ccusage ?? join(root, 'node_modules/.bin/ccusage'));
  return (host, home) => run([program, CCUSAGE_NAMES[host], 'daily', '--offline', '--json'], home);
}

const SESSIONS = {
  'eight in a session': (i) => i >> 3,
  'one in a session': (i) => i,
  '100,000 sessions open at once': (i) => i % 100_000,
};

/** 200,000 records, each a task of its own with a prompt of 600 characters. */
function timeTurnRecords(name, sessionOf) {
  const world = homeNamed('records');
  const records = Array.from({ length: 200_000 }, (_, i) => ({
    ts: START + i * 1000,
    session: String(sessionOf(i)).padStart(36, '0'),
    task: `Look at ticket ${i}. `.padEnd(600, 'Say what became of it. '),
    model: 'claude-sonnet-4-6',
    usage: { input_tokens: 10, output_tokens: 200, cache_read_input_tokens: 20_000 + (i & 7) * 900 },
    calls: [{ tool: `db.get${i % 9}`, resultBytes: 900, outcome: 'ok' }],
  }));
  world.write('~/turns.jsonl', jsonLines(records));
  for (const more of [['--csv'], ['--json'], ['--what-if', '--html', 'page.html']]) {
    const done = run([...SAY_PEAK, TARE, 'usage', '--turns', 'turns.jsonl', '--by', 'task', ...more], world.home);
    console.log(
      `200,000 turn records by task, ${name}, ${more.join(' ')}: ${peakMb(done)} MB, in ${(done.cpu / 1000).toFixed(1)} s of processor time`,
    );
  }
  fs.rmSync(world.home, { recursive: true });
}

const WHAT_IF = [TARE, 'usage', '--what-if', '--json'];
const tare = (home, ...more) => run([...WHAT_IF, ...more], home);
/** Asking for the memory takes time of its own. */
const weighed = (home, ...more) => run([...SAY_PEAK, ...WHAT_IF, ...more], home);

/** ccusage leaves some hosts' reasoning out of its output, but not out of its total. */
function compareTotals(host, { totals: ours }, { totals: theirs }) {
  const tokens = [ours.input, ours.cacheRead, ours.cacheWrite, ours.fixed.tokens + ours.own.tokens];
  const expected = [theirs.inputTokens, theirs.cacheReadTokens, theirs.cacheCreationTokens, theirs.totalTokens];
  const cost = theirs.totalCost ?? theirs.costUSD;
  const agree = String(tokens) === String(expected) && Math.abs(ours.cost - cost) < 1e-6 * cost;
  console.log(
    agree ? 'equal ' : 'differ',
    `${host}: tokens ${tokens} and $${ours.cost.toFixed(4)}; ccusage has ${expected} and $${cost.toFixed(4)}`,
  );
}

const median = (runs, measure = 'ms') => runs.map((each) => each[measure]).sort((a, b) => a - b)[runs.length >> 1];

try {
  const ccusage = installCcusage();
  const tokscale = installTokscale();
  for (const [host, write] of Object.entries(WRITERS).filter(([id]) => id in CCUSAGE_NAMES)) {
    const world = homeNamed(host);
    for (const n of [1, 2, 3]) write(world, conversation(n, 100), { session: `s${n}`, start: START + n * 86_400_000 });
    compareTotals(host, tare(world.home), ccusage(host, world.home));
  }

  const timed = folder ? copiedHome(Number(flags['timed-mb'])) : claudeHome('timed', Number(flags['timed-mb']), false);
  const files = byLastTime(join(timed, '.claude/projects/p'));
  function roundOf(report) {
    for (const state of ['.local', '.config']) fs.rmSync(join(timed, state), { recursive: true, force: true });
    const round = {
      ccusage: ccusage('claude-code', timed),
      'first run': report(timed),
      "tokscale's first run": tokscale(timed),
    };
    function grow({ path }, name) {
      const added = claudeLines(conversation(name, 20), { session: name, start: files.at(-1).last });
      fs.appendFileSync(path, `\n${jsonLines(added)}`);
    }
    grow(files.at(-1), 'more');
    round['after the latest conversation grew'] = report(timed);
    round["tokscale's second run"] = tokscale(timed);
    report(timed, '--by', 'task');
    grow(files[0], 'resumed');
    round['after the oldest grew'] = report(timed);
    round['by task, after the oldest grew'] = report(timed, '--by', 'task');
    for (const { path, bytes } of [files.at(-1), files[0]]) fs.truncateSync(path, bytes);
    return round;
  }
  const withMemory = roundOf(weighed);
  const rounds = Array.from({ length: Number(flags.runs) }, () => roundOf(tare));
  compareTotals(`${flags['timed-mb']} MB`, rounds[0]['first run'], rounds[0].ccusage);
  for (const name of Object.keys(rounds[0]).slice(1)) {
    const ratios = ['cpu', 'ms'].map((measure) => {
      const ratio = median(rounds.map((round) => ({ ms: round[name][measure] / round.ccusage[measure] })));
      return `${ratio.toFixed(2)} (${median(
        rounds.map((round) => round[name]),
        measure,
      ).toFixed(0)} ms)`;
    });
    const memory = name.startsWith('tokscale') ? '' : `, in ${peakMb(withMemory[name])} MB`;
    console.log(`${name}, over ccusage: processor ${ratios[0]}, clock ${ratios[1]}${memory}`);
  }
  timeStatusLine(timed);
  fs.rmSync(timed, { recursive: true });

  for (const [name, sessionOf] of Object.entries(SESSIONS)) timeTurnRecords(name, sessionOf);
  const streamed = weighed(claudeHome('streamed', Number(flags['streamed-mb']), true));
  console.log(
    `one file of ${flags['streamed-mb']} MB: ${peakMb(streamed)} MB, in ${(streamed.ms / 1000).toFixed(1)} s`,
  );
} finally {
  fs.rmSync(root, { recursive: true, force: true });
}
