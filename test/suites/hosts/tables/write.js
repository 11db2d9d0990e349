// `npm run hosts:measure`: writes src/hosts/HOST/measured.json from the requests of the pinned hosts.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { valueAt } from '../../../../src/core/json.ts';
import { PROMPT, plainRequest, profileOf, textsByOwner } from '../../../../src/features/audit/probe/differences.ts';
import { measuredLoad } from '../../../../src/hosts/own-load.ts';
import { ROOT } from '../../../support/scratch.js';
import { realHost } from '../harness.js';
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

/** What a session in a terminal sends beyond a headless run: further tools, and the rest of the difference as prompt. */
async function measureTerminal(world, plan, model) {
  const plain = await requestWith(world, model, plan.base);
  const switches = plan.switches(plainRequest(plain, world.version, plan.split));
  async function extrasUnder(way) {
    const headless = await requestWith(world, model, plan.base, way);
    const interactive = await requestWith(world, model, plan.base, way, { inTerminal: true });
    const had = textsByOwner(headless, plan.split);
    const added = [...textsByOwner(interactive, plan.split)].filter(([owner]) => !had.has(owner));
    const prompt = tokensSent(interactive) - tokensSent(headless) - tokensOf(added.flatMap(([, texts]) => texts));
    return { prompt, tools: new Map(added) };
  }
  const extras = await extrasUnder();
  const switched = [];
  for (const name of plan.inTerminal) switched.push({ name, ...(await extrasUnder(switches[name])) });
  const changes = switched.map(({ name, prompt }) => ({ tokens: prompt - extras.prompt, by: [name] }));
  const { tools } = profileOf(extras.tools, new Map(switched.map(({ name, tools }) => [name, tools])), countTokens);
  return { prompt: { tokens: extras.prompt, changes }, tools };
}

const tablePath = (id) => join(ROOT, 'src/hosts', PLANS[id].file ?? `${id}/measured.json`);

function writeTable(id, table) {
  const path = tablePath(id);
  writeFileSync(path, JSON.stringify(table));
  execFileSync(join(ROOT, 'node_modules/.bin/biome'), ['format', '--write', path], { cwd: ROOT });
}

test.for(Object.keys(PLANS))('%s', { timeout: HOUR_MS }, async (id) => {
  const [world, plan] = [realHost(id), PLANS[id]];
  const table = { version: world.version, settings: {}, aliases: {}, models: {}, profiles: {} };
  for (const model of plan.models(world)) await measureModel(table, world, plan, model);
  writeTable(id, table);
});

const WITH_MORE = Object.keys(PLANS).filter((id) => PLANS[id].inTerminal || PLANS[id].effortAt);

test.for(WITH_MORE)('%s: efforts, and what a terminal adds', { timeout: HOUR_MS }, async (id) => {
  const [world, plan] = [realHost(id), PLANS[id]];
  const table = JSON.parse(readFileSync(tablePath(id), 'utf8'));
  for (const [model, entry] of plan.effortAt ? Object.entries(table.models) : []) {
    entry.effort = valueAt((await requestWith(world, model, plan.base)).body, plan.effortAt);
  }
  for (const [model, profile] of plan.inTerminal ? Object.entries(table.profiles) : []) {
    profile.interactive = await measureTerminal(world, plan, model);
  }
  writeTable(id, table);
});
