import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startStandIn } from '../../../src/features/audit/probe/stand-in.ts';
import { finished, scratch } from '../../support/scratch.js';
import { DRIVERS } from './drivers.js';
import { PROGRAMS } from './installed.js';

export const HOST_IDS = ['claude-code', 'codex', 'opencode', 'gemini-cli'];

/** All that a host finds on its PATH, but for Node and itself. Another agent on this machine must stay out of reach. */
const SYSTEM_PROGRAMS = ['sh', 'bash', 'env', 'cat', 'ls', 'touch', 'git', 'rg', 'seq'];

function makePath(folder, program) {
  mkdirSync(folder);
  symlinkSync(program.node?.() ?? process.execPath, join(folder, 'node'));
  symlinkSync(program.path(), join(folder, program.name));
  for (const name of SYSTEM_PROGRAMS) {
    const path = [`/usr/bin/${name}`, `/bin/${name}`].find(existsSync);
    if (path) symlinkSync(path, join(folder, name));
  }
  return folder;
}

/**
 * A script that gives these replies in order, then says "Done". A reply may be a function of the request.
 * A request with no tools is the host's own business, such as a title or a summary, and uses no reply up.
 */
export function inTurn(...replies) {
  return (request) => {
    const reply = (request.tools.length > 0 && replies.shift()) || { text: 'Done.' };
    return typeof reply === 'function' ? reply(request) : reply;
  };
}

/** The scratch world of test/support, with one pinned host in it and no servers yet. */
export function realHost(key, whenDone = onTestFinished, program = PROGRAMS[key] ?? PROGRAMS[DRIVERS[key].id]) {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
    throw new Error('This suite runs only with no network: start it with `npm run test:hosts`.');
  }
  const driver = DRIVERS[key];
  const { id = key } = driver;
  const world = scratch(whenDone);
  world.env.PATH = makePath(join(world.root, 'bin'), program);
  world.env.TMPDIR = join(world.root, 'tmp');
  mkdirSync(world.env.TMPDIR);
  // OpenCode would wait for the registry.
  world.env.npm_config_offline = 'true';

  let hasServers;

  /** Writes the user-scope files anew. A server is `{command, args, env}`, with any keys of the host's own. */
  function configure({ servers = {}, settings = {} } = {}) {
    hasServers = Object.keys(servers).length > 0;
    for (const [file, content] of Object.entries(driver.files(servers, settings, world.dir)))
      world.write(file, content);
  }

  /** Starts the scripted model, and gives the command line and variables that start the host against it. */
  async function connect(script = inTurn(), model = driver.model) {
    const requests = [];
    const standIn = await startStandIn(async (request) => {
      requests.push(request);
      return { usage: { input: 1000, output: 10 }, ...(await script(request)) };
    });
    const { files = {}, ...link } = driver.connect(standIn.url, model);
    for (const [file, content] of Object.entries(files)) world.write(file, content);
    return { ...standIn, command: program.path(), ...link, requests };
  }

  /** One headless task. `turns` are the requests that carry tools; `argv` replaces the headless arguments. */
  async function run(
    prompt,
    { script = inTurn(), model, args = [], argv = driver.headless(prompt), env, cwd = world.dir } = {},
  ) {
    const opening = driver.opening && hasServers ? [{ call: driver.opening }] : [];
    const openings = opening.length;
    const opened = (request) => (request.tools.length > 0 && opening.shift()) || script(request);
    const { command, requests, close, ...link } = await connect(opened, model);
    try {
      const options = { cwd, env: { ...link.env, ...env }, stdio: [driver.talk ? 'pipe' : 'ignore', 'pipe', 'pipe'] };
      const child = world.launch(command, [...link.args, ...argv, ...args], options);
      driver.talk?.(child, prompt, world.dir);
      const output = await finished(child);
      const turns = requests
        .filter(({ tools }) => tools.length > 0)
        .slice(openings)
        .map((request) => ({ ...request, results: request.results.slice(openings) }));
      if (requests.length === 0) throw new Error(`${id} asked the model nothing:\n${output.stderr}${output.stdout}`);
      return { ...output, requests, turns, openings };
    } finally {
      await close();
    }
  }

  configure();
  return {
    ...world,
    id,
    key,
    version: program.version,
    model: driver.model,
    call: driver.call,
    shell: driver.shell,
    settingsFiles: Object.keys(driver.files({}, {}, world.dir)).map(world.path),
    configure,
    connect,
    run,
  };
}
