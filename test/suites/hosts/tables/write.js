// `npm run hosts:measure`: writes src/hosts/HOST/measured.json from the requests of the pinned hosts.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROMPT, plainRequest, profileOf, textsByOwner } from '../../../../src/features/audit/probe/differences.ts';
import { measuredLoad } from '../../../../src/hosts/own-load.ts';
import { ROOT } from '../../../support/scratch.js';
import { HOST_IDS, realHost } from '../harness.js';
import { billed, countTokens, tokensSent } from '../tokens.js';
import { PLANS } from './plans.js';
import { requestWith } from './runs.js';

const HOUR_MS = 3_600_000;
/** How far a table may be from a request with several switches on. */
const TOLERANCE = 30;

const tokensOf = (texts) => texts.reduce((sum, text) => sum + countTokens(text), 0);

/** What a model's plain request has more than a profile, or undefined where it has other tools. */
function extraOver(profile, plain) {
  const blocks = [[PROMPT, profile.prompt], ...Object.entries(profile.tools).filter(([, { onlyWith }]) => !onlyWith)];
  if (blocks.length !== plain.size || blocks.some(([owner]) => !plain.has(owner))) return undefined;
  const extras = blocks.map(([owner, { tokens }]) => [owner || 'prompt', tokensOf(plain.get(owner)) - tokens]);
  return Object.fromEntries(extras.filter(([, tokens]) => tokens !== 0));
}

/** Adds a model to the table. It shares an earlier model's profile where that foretells its request. */
async function measureModel(table, world, plan, given) {
  const request = await requestWith(world, given, plan.base);
  const model = plan.aliases?.includes(given) ? request.model : given;
  if (model !== given) table.aliases[given] = model;
  if (table.models[model]) return;

  const plain = textsByOwner(request, plan.split);
  const switches = plan.switches(plainRequest(request, world.version, plan.split));
  const window = plan.window?.(given, world, request) || undefined;
  const checked = tokensSent(await requestWith(world, given, plan.base, ...plan.check.map((name) => switches[name])));
  const error = (entry) => {
    const items = measuredLoad(table, entry, (name) => plan.check.includes(name));
    return Math.abs(billed({ items }) - checked);
  };

  for (const [profile, measured] of Object.entries(table.profiles)) {
    const entry = { profile, window, extra: extraOver(measured, plain) };
    if (!entry.extra || error(entry) > TOLERANCE) continue;
    table.models[model] = entry;
    return;
  }

  const switched = new Map();
  for (const [name, way] of Object.entries(switches)) {
    switched.set(name, textsByOwner(await requestWith(world, given, plan.base, way), plan.split));
    if (way.setting) table.settings[name] = way.setting;
  }
  table.profiles[model] = profileOf(plain, switched, countTokens);
  table.models[model] = { profile: model, window };
  expect.soft(error(table.models[model]), `${model} with ${plan.check.join(', ')}`).toBeLessThanOrEqual(TOLERANCE);
}

function writeTable(id, table) {
  const path = join(ROOT, 'src/hosts', id, 'measured.json');
  writeFileSync(path, JSON.stringify(table));
  execFileSync(join(ROOT, 'node_modules/.bin/biome'), ['format', '--write', path], { cwd: ROOT });
}

test.for(HOST_IDS)('%s', { timeout: HOUR_MS }, async (id) => {
  const [world, plan] = [realHost(id), PLANS[id]];
  const table = { version: world.version, settings: {}, aliases: {}, models: {}, profiles: {} };
  for (const model of plan.models(world)) await measureModel(table, world, plan, model);
  writeTable(id, table);
});
