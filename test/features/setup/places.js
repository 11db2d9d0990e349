import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseYaml } from 'yaml';
import { undo } from '../../../src/features/setup/undo.ts';
import { init } from '../../../src/features/tune/init.ts';
import { launchOf } from '../../../src/hosts/launch.ts';
import { discoverHost } from '../../../src/hosts/registry.ts';
import { stdioClient } from '../../support/client.js';
import { scratch } from '../../support/scratch.js';
import { fixtureServer } from '../../support/servers/index.js';

const HEAVY_TOOLS = Array.from({ length: 20 }, (_, i) => ({
  name: `report_${i}`,
  description: `Builds report ${i}. ${'It reads each ledger and sums its columns. '.repeat(30)}`,
  inputSchema: { type: 'object' },
}));

const SMALL_TOOLS = ['echo', 'lookup', 'refund', 'where'];

export const local = ({ command, args }, more) => ({ type: 'local', command: [command, ...args], ...more });

/** A scratch project and home, with `init` and `undo` as the library has them. */
export function place(variables = {}) {
  const world = scratch();
  Object.assign(world.env, { TARE_SYSTEM_ROOT: join(world.root, 'system') }, variables);
  const { dir, env } = world;
  const plan = async (host, options) => (await init({ dir, env, hosts: [host], trust: true, ...options })).hosts[0];

  /** Starts the entry of that name as the host would, and connects. */
  function gateway(host, name = 'tare') {
    const setup = discoverHost(host, { dir, env, platform: process.platform });
    const { launch } = launchOf(
      setup,
      setup.servers.find((server) => server.name === name),
    );
    const withheld = Object.fromEntries(Object.keys(variables).map((variable) => [variable, undefined]));
    return stdioClient(world.launch(launch.command, launch.args, { env: { ...withheld, ...launch.env } }));
  }

  /** Each file of the project and of the home, but for tare's own state. */
  const snapshot = () =>
    Object.fromEntries(
      [world.dir, world.home].flatMap((folder) =>
        readdirSync(folder, { recursive: true })
          .filter((path) => !path.startsWith('.local'))
          .map((path) => join(folder, path))
          .map((path) => [path, statSync(path).isFile() ? readFileSync(path).toString('latin1') : 'folder']),
      ),
    );

  return {
    ...world,
    /** A server for which the gateway pays, and one for which it does not. */
    heavy: (script) => fixtureServer(world, { tools: [...SMALL_TOOLS, ...HEAVY_TOOLS], ...script }),
    small: (script) => fixtureServer(world, { tools: SMALL_TOOLS, ...script }),
    plan,
    init: (host, options) => plan(host, { agree: () => true, ...options }),
    undo: (options) => undo({ dir, env, agree: () => true, ...options }),
    gateway,
    snapshot,
    data: (file) => parseYaml(world.read(file)),
  };
}

export const messages = ({ findings }, rule) =>
  findings.flatMap((finding) => (finding.rule === rule ? finding.message : []));

/** What a file of a plan would hold, where the plan creates it. */
export const created = ({ files }, name) =>
  parseYaml(
    files
      .find(({ path }) => path.endsWith(name))
      .diff.slice(1)
      .map((line) => line.slice(1))
      .join('\n'),
  );
