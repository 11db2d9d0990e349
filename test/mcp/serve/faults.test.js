import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { httpClient, NEW, OLD, serveHttp, textOf } from '../../support/client.js';
import { callersNamed, isAlive, project } from './set-up.js';

const CALLERS = 50;
const CALLS_EACH = 200;
const KILLS = 12;

/** A seeded stream of whole numbers below a bound. */
function randomFrom(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

test('10,000 calls while servers are killed: each is answered once and logged once, and no write runs twice', async () => {
  const random = randomFrom(2026);
  const names = Array.from({ length: CALLERS }, (_, i) => `caller-${i}`);
  const servers = ['a', 'b', 'c', 'd'];
  const world = project();
  const entries = servers.map((name, i) => [name, world.server(i % 2 ? 'new' : 'old', name)]);
  world.configure({ servers: Object.fromEntries(entries), expose: 'search', callers: callersNamed(...names) });
  const gateway = await serveHttp(world);

  const total = CALLERS * CALLS_EACH;
  const killAt = new Set(Array.from({ length: KILLS }, () => 200 + random(total - 1000)));
  const results = new Map();
  function killOne() {
    const live = world.recorded('pid').filter(isAlive);
    if (live.length === 0) return;
    const pid = live[random(live.length)];
    // It is halted first, so that the kill meets calls in flight.
    process.kill(pid, 'SIGSTOP');
    setTimeout(() => isAlive(pid) && process.kill(pid, 'SIGKILL'), 100);
  }

  async function callAll(name, i) {
    const host = await httpClient(gateway.url, { token: `token-of-${name}`, version: i % 2 ? NEW : OLD });
    for (let n = 0; n < CALLS_EACH; n++) {
      const id = `${name} ${n}`;
      const result = await host.use(`${servers[random(servers.length)]}.write`, { id });
      results.set(id, result);
      if (killAt.has(results.size)) killOne();
      if (result.isError) await sleep(10);
    }
    return host.lines.length;
  }
  const answers = await Promise.all(names.map(callAll));
  gateway.child.kill('SIGTERM');
  expect(await gateway.exited).toBe(0);

  // One more for each handshake.
  expect(answers).toEqual(names.map(() => CALLS_EACH + 1));
  const wrote = world.recorded('wrote');
  const written = new Set(wrote);
  expect(wrote).toHaveLength(written.size);
  const log = world.log();
  const outcomes = new Map(log.map(({ args, outcome }) => [args.id, outcome]));
  expect([log.length, outcomes.size]).toEqual([total, total]);

  const disagrees = ([id, result]) =>
    result.isError
      ? outcomes.get(id) === 'ok' || (written.has(id) && outcomes.get(id) !== 'unknown')
      : textOf(result) !== id || !written.has(id) || outcomes.get(id) !== 'ok';
  expect([...results].filter(disagrees)).toEqual([]);
  expect(log.filter(({ outcome }) => outcome === 'ok').length).toBeGreaterThan(total / 4);
  expect(world.recorded('pid').length).toBeGreaterThan(servers.length);
  expect(log.some(({ outcome }) => outcome === 'unknown')).toBe(true);
}, 300_000);
