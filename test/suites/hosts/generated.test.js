// The audit must bill each mark of a generated set-up as often as the real host sends it. TARE_SEEDS=1-50 tries more.
import { expect, test } from 'vitest';
import { survey } from '../../../src/features/audit/survey.ts';
import { chargesOf } from '../../../src/features/audit/weigh-host.ts';
import { finished } from '../../support/scratch.js';
import { DRIVERS } from './drivers.js';
import { GENERATORS, generate } from './generate.js';
import { realHost } from './harness.js';

const [first, last = first] = (process.env.TARE_SEEDS ?? '1-3').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, i) => first + i);
const CASES = Object.keys(GENERATORS).flatMap((id) => seeds.map((seed) => [id, seed]));

async function firstRequest(host, { dir, model, env, args = [] }) {
  const { command, requests, close, ...link } = await host.connect(undefined, model);
  const argv = [...link.args, ...DRIVERS[host.id].headless('Hello.'), ...args];
  const options = { cwd: dir, env: { ...link.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] };
  const { stdout, stderr } = await finished(host.launch(command, argv, options)).finally(close);
  const request = requests.find(({ tools }) => tools.length > 0);
  if (!request) throw new Error(`${host.id} asked the model nothing:\n${stderr}${stdout}`);
  return { request, env: { ...host.env, ...options.env } };
}

test.for(CASES)('%s, seed %i', async ([id, seed]) => {
  const host = realHost(id);
  const generated = generate(host, seed);
  const { dir, model = host.model, labels, about } = generated;
  const { request, env } = await firstRequest(host, generated);
  const [{ setup, catalogs }] = (await survey({ dir, env, hosts: [id], model, trust: true })).hosts;
  const charges = chargesOf(setup, catalogs, { name: 'characters', count: (text) => text.length });

  const definitions = request.tools.flatMap(({ deferred, definition }) => (deferred ? [] : definition));
  const sent = JSON.stringify([request.texts, definitions]);
  const billed = JSON.stringify(charges.map(({ text, tool }) => [text, tool]));
  const times = (text, number) => text.split(`mark${number}end`).length - 1;
  const differences = labels.flatMap((label, number) => {
    const [timesSent, timesBilled] = [times(sent, number), times(billed, number)];
    return timesSent === timesBilled ? [] : `sent ${timesSent}, billed ${timesBilled}: ${label}`;
  });
  expect(labels.length).toBeGreaterThan(0);
  expect(differences, [about, ...differences, ''].join('\n')).toEqual([]);
});
