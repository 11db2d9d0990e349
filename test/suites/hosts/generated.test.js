// The audit must bill each mark of a generated set-up as often as the real host sends it, and the whole request's
// tokens within 5%. TARE_SEEDS=1-50 tries more.
import { expect, onTestFinished, test } from 'vitest';
import { survey } from '../../../src/features/audit/survey.ts';
import { chargesOf } from '../../../src/features/audit/weigh-host.ts';
import { finished } from '../../support/scratch.js';
import { DRIVERS } from './drivers.js';
import { GENERATORS, generate } from './generate.js';
import { realHost } from './harness.js';
import { countTokens, isClose, billed as tokensBilled, tokensSent } from './tokens.js';

const [first, last = first] = (process.env.TARE_SEEDS ?? '1-3').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, i) => first + i);
const CASES = Object.keys(GENERATORS).flatMap((id) => seeds.map((seed) => [id, seed]));

test.for(CASES)('%s, seed %i', async ([id, seed]) => {
  const host = realHost(id);
  const { dir, model = host.model, labels, about, args = [], ...generated } = generate(host, seed);
  const { command, requests, close, ...link } = await host.connect(undefined, model);
  onTestFinished(close);
  const env = { ...host.env, ...link.env, ...generated.env };

  // The audit goes first, since a host rewrites some of its files as it starts.
  const [{ setup, catalogs }] = (await survey({ dir, env, hosts: [host.id], model, trust: true })).hosts;
  const charges = chargesOf(setup, catalogs, { name: 'o200k_base', count: countTokens });
  const argv = [...link.args, ...DRIVERS[id].headless('Hello.'), ...args];
  const { stderr } = await finished(host.launch(command, argv, { cwd: dir, env, stdio: ['ignore', 'pipe', 'pipe'] }));
  const request = requests.find(({ tools }) => tools.length > 0);
  expect(request, stderr).toBeDefined();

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
  const [estimate, real] = [tokensBilled({ items: charges.map(({ item }) => item) }), tokensSent(request)];
  expect(isClose(estimate, real), `${about}\nbilled ${estimate} tokens, and ${real} were sent`).toBe(true);
});
