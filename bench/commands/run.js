// The benchmark proper, inside its namespaces. Usage: node run.js PEERS_FOLDER|- ROUNDS [WORD...]
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inCheckout } from '../peers.js';
import { setUp } from './set-up.js';

const [peers, rounds, ...words] = process.argv.slice(2);
const SIZES = [
  { tools: 30, skills: 5, steps: 15, conversations: 15, turns: 30, latestTurns: 30, runs: 90, tasks: 2, calls: 2 },
  {
    tools: 3000,
    skills: 500,
    steps: 300,
    conversations: 150,
    turns: 200,
    latestTurns: 5000,
    runs: 9000,
    tasks: 50,
    calls: 200,
  },
];

/** A PATH on which tare finds no host. */
const ONLY_NODE = fs.mkdtempSync(join(tmpdir(), 'bin-'));
fs.symlinkSync(process.execPath, join(ONLY_NODE, 'node'));

const tare = (line) => [process.execPath, inCheckout('dist/tare.js'), ...line.split(' ')];
const onHost = (line) => tare(`${line} --host claude-code`);
const onGateway = (line) => tare(`${line} --config ../gateway.yaml`);
const inPeers = (path) => join(peers, 'node_modules', path);
const message = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
const HELLO = message(0, 'initialize', {
  protocolVersion: '2025-06-18',
  capabilities: {},
  clientInfo: { name: 'b', version: '1' },
});

/** `shows` is a part of the output, so that a command which fails fast is not taken for a fast one. */
function cases({ dir, root, size, tools, transcript }) {
  const echo = JSON.stringify({ text: 'A line of a log.\n', times: 300 * size.calls });
  const event = { session_id: 'talk-0', cwd: dir, transcript_path: transcript };
  const hook = (fields) => JSON.stringify({ ...event, ...fields });
  const undo = { name: 'undo', command: tare('undo --yes'), shows: /./ };
  // The commands of a group go together: each leaves what the next needs, and the last what the first does.
  return [
    [
      // A command of another group fills the ledger too.
      { command: tare('forget --all'), shows: /./ },
      {
        name: 'usage, first',
        command: tare('usage'),
        shows: /\$\d/,
        peer: [inPeers('.bin/ccusage'), 'claude', 'daily', '--offline'],
      },
      { name: 'usage, again', command: tare('usage'), shows: /\$\d/ },
      { name: 'explain', command: tare('explain'), shows: /talk-/ },
      { name: 'tare', command: tare('--trust'), shows: /a month/ },
      { name: 'audit', command: onHost('audit --trust'), shows: /saved/ },
      { name: 'tune', command: onHost('tune --trust --yes'), shows: /Done/ },
      undo,
      { name: 'init', command: onHost('init --trust --force --yes'), shows: /Done/ },
      { ...undo, name: undefined },
      { name: 'forget', command: tare('forget --all'), shows: /./ },
    ],
    [
      {
        name: 'statusline',
        command: tare('statusline'),
        input: hook({
          model: { id: 'claude-sonnet-4-5' },
          context_window: { current_usage: { input_tokens: 90_000 } },
        }),
        shows: /\dk/,
      },
    ],
    [{ name: 'handoff', command: tare('handoff'), shows: /end of tare hand-off/ }],
    [{ name: 'recall', command: tare('recall default options'), shows: /default/i }],
    [
      {
        name: 'hook',
        command: onGateway('hook --host claude-code'),
        input: hook({ hook_event_name: 'PreToolUse', tool_name: 'Read', tool_input: { file_path: 'a.md' } }),
        shows: /^$/,
      },
    ],
    [
      {
        name: 'lint',
        command: tare('lint .claude/skills'),
        shows: /skill/,
        peer: [process.execPath, inPeers('claude-code-lint/bin/claudelint'), 'validate-skills'],
      },
    ],
    [
      { name: 'split', command: tare(`split ../long --write --budget ${size.steps * 100}`), shows: /steps\// },
      { name: 'join', command: tare('join ../long --write'), shows: /./ },
    ],
    [{ name: 'compare', command: tare('compare ../runs.jsonl'), shows: /mcp/ }],
    [
      { name: 'trial', command: tare('trial ../trial.yaml --yes --out ../tried.jsonl'), shows: /other/ },
      { command: ['/bin/rm', join(root, 'tried.jsonl')], shows: /^$/ },
    ],
    [{ name: 'export', command: onGateway('export --skill ../exported'), shows: /exported/ }],
    [{ name: 'serve', command: onGateway('serve'), input: HELLO + message(1, 'tools/list'), shows: /run_code/ }],
    [
      {
        name: 'search',
        command: onGateway(`search ${tools[7].description.split(' ', 4).join(' ')}`),
        shows: /saved\./,
      },
    ],
    [
      {
        name: 'call',
        command: [...onGateway('call p.echo'), echo],
        shows: /A line of a log/,
        peer: [
          inPeers(`node-linux-${process.arch}/bin/node`),
          inPeers('.bin/mcporter'),
          '--config',
          '../mcporter.json',
          'call',
          'p.echo',
          '--args',
          echo,
        ],
      },
    ],
    [{ name: 'run', command: onGateway('run ../program.js'), shows: /ended/ }],
    [{ name: 'flow', command: onGateway('flow list'), shows: /refund/ }],
    [{ name: 'approve', command: onGateway('approve'), shows: /saved\./ }],
    [{ name: 'trust', command: tare('trust ../gateway.yaml'), shows: /./ }],
  ]
    .filter((group) => words.length === 0 || group.some(({ name }) => words.includes(name)))
    .flat();
}

/** Milliseconds of the processor, with the command's children, and by the clock. */
function timed({ dir, home }, { command, input = '', shows }) {
  const env = { HOME: home, PATH: ONLY_NODE, TARE_SYSTEM_ROOT: home, NO_COLOR: '1', TIMEFORMAT: '\n%3U %3S %3R' };
  const options = { cwd: dir, env, input, encoding: 'utf8', maxBuffer: 2 ** 28 };
  const { status, stdout, stderr } = spawnSync('/bin/bash', ['-c', 'time "$@"', 'bash', ...command], options);
  if (status > 1 || !shows.test(stdout))
    throw new Error(`${command.join(' ')} exited with ${status}: ${stdout.slice(-2000)}${stderr}`);
  const [user, system, clock] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { processor: 1000 * (user + system), clock: 1000 * clock };
}

/** So many runs of a flow, and as many calls that wait for an approval. */
function leaveWaiting(world) {
  const calls = world.tools
    .slice(0, world.size.calls)
    .flatMap(({ name }, i) => [
      message(`run-${i}`, 'tools/call', { name: 'start_flow', arguments: { name: 'refund' } }),
      message(`ask-${i}`, 'tools/call', { name: 'call_tool', arguments: { name: `saved.${name}`, arguments: {} } }),
    ]);
  timed(world, { command: onGateway('search'), shows: /saved/ });
  timed(world, { command: onGateway('serve'), input: HELLO + calls.join(''), shows: /tare approve/ });
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const EMPTY = { name: 'an empty Node process', command: [process.execPath, '-e', '0'], shows: /^$/ };

for (const size of SIZES) {
  const world = setUp(fs.mkdtempSync(join(tmpdir(), 'size-')), size);
  leaveWaiting(world);
  const arms = cases(world).flatMap((arm) => {
    const peer = arm.peer && peers !== '-' ? [{ ...arm, name: '  its peer', command: arm.peer }] : [];
    return [arm, ...peer];
  });
  // An empty process runs before each command, so that its median sees the same machine. The first round only warms up.
  const round = () => arms.map((arm) => [timed(world, EMPTY), timed(world, arm)]);
  const samples = Array.from({ length: Number(rounds) + 1 }, round).slice(1);
  const empty = (field) => median(samples.flat().map(([first]) => first[field]));
  console.log(
    `\n${JSON.stringify(size)}\nTimes ${EMPTY.name}: processor (${empty('processor')} ms), clock (${empty('clock')} ms)`,
  );
  for (const [i, { name }] of arms.entries()) {
    const ratio = (field) => median(samples.map((each) => each[i][1][field])) / empty(field);
    if (name)
      console.log(name.padEnd(16), ...['processor', 'clock'].map((field) => ratio(field).toFixed(1).padStart(8)));
  }
}
