import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { scratch } from '../../support/scratch.js';

const FIXTURE = fileURLToPath(new URL('fixture.js', import.meta.url));

export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 20 });

/** A project whose tare.yaml has the fixture twice, as the servers `old` and `new`, of those eras. */
export function project(settings = {}, whenDone = undefined) {
  const world = scratch(whenDone);
  const server = (era, LABEL = era) => ({
    command: process.execPath,
    args: [FIXTURE, '--era', era],
    env: { LABEL, JOURNAL: world.path('journal') },
  });
  const configure = (more) =>
    world.write('tare.yaml', { servers: { old: server('old'), new: server('new') }, log: 'calls.jsonl', ...more });
  const lines = (file) =>
    (existsSync(world.path(file)) ? world.read(file).split('\n').slice(0, -1) : []).map((line) => JSON.parse(line));
  configure(settings);
  return {
    ...world,
    server,
    configure,
    /** The values of one field in what the servers recorded. */
    recorded: (field) => lines('journal').flatMap((entry) => entry[field] ?? []),
    log: () => lines('calls.jsonl'),
  };
}

/** A host's answers to the fixture's questions. */
export const answerAs = (name) => (method) =>
  ({
    'elicitation/create': { action: 'accept', content: { name } },
    'sampling/createMessage': { role: 'assistant', model: 'scripted', content: { type: 'text', text: 'Hello' } },
    'roots/list': { roots: [{ uri: 'file:///project' }] },
  })[method];

/** Callers with every scope, whose tokens are `token-of-NAME`. */
export const callersNamed = (...names) =>
  Object.fromEntries(names.map((name) => [name, { token: `token-of-${name}`, scopes: ['read', 'write'] }]));

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
