import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mergeDeep } from '../../../../src/hosts/reading/values.ts';
import { replayServer } from '../crowd.js';
import { firstInTerminal } from '../first-request.js';
import { INSTALLED } from '../installed.js';

/** Runs are kept beside the pinned hosts, so that a new switch or model costs only its own runs. */
const KEPT = `${INSTALLED}-runs`;

/** Copilot CLI's prompt has both. */
const SESSION_ID = /(?<=session-state\/)[\w-]+/g;
const TIME = /(?<=<current_datetime>)[\d-]+T[\d:.]+/g;

async function runOnce(world, model, { settings, files = {}, servers, repository, inTerminal, ...options }) {
  const resources = servers === 'resources' ? [{ uri: 'note://one', name: 'one' }] : undefined;
  world.configure({
    settings,
    servers: servers ? { none: replayServer(world, 'none', { tools: [], resources }) } : {},
  });
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  if (repository) execFileSync('git', ['init', '--quiet'], { cwd: world.dir, env: world.env });
  const { turns, stdout } = inTerminal
    ? { turns: [await firstInTerminal(world, { model, env: options.env })] }
    : await world.run('hello', { model, ...options });
  for (const path of [...Object.keys(files), '.git']) rmSync(world.path(path), { recursive: true, force: true });
  const [{ model: asked, texts, tools, body }] = turns;
  // The scratch folder's random name would differ from run to run.
  const scratchName = world.root.split('/').at(-1);
  return JSON.stringify({ model: asked, texts, tools, body, stdout })
    .replaceAll(scratchName, 'user')
    .replace(SESSION_ID, 'session')
    .replace(TIME, '2027-01-01T00:00:00.000');
}

/** The first request of a host that is set up in all of these ways at once. */
export async function requestWith(world, model, ...ways) {
  const { setting: _, ...way } = ways.filter(Boolean).reduce(mergeDeep, {});
  const key = createHash('sha256').update(JSON.stringify([world.key, model, way]));
  const path = join(KEPT, `${key.digest('hex')}.json`);
  mkdirSync(KEPT, { recursive: true });
  if (!existsSync(path)) writeFileSync(path, await runOnce(world, model, way));
  return JSON.parse(readFileSync(path, 'utf8'));
}
