import { weighHost } from '../../../src/features/audit/weigh-host.ts';
import { advisedBill } from '../../../src/features/report/advised-bill.ts';
import { discoverHost } from '../../../src/hosts/registry.ts';
import { loadCounter } from '../../../src/tokens/counter.ts';
import { scratch } from '../../support/scratch.js';

export const counter = await loadCounter();

/** Tools whose definitions take about `words` tokens each. */
export const toolsNamed = (names, words = 5) =>
  names.map((name) => ({
    name,
    description: `Works on ${name}. ${'More detail. '.repeat(words / 3)}`.trim(),
    inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
  }));

export const manyTools = (count, words) =>
  toolsNamed(
    Array.from({ length: count }, (_, i) => `${['get', 'list', 'put'][i % 3]}_thing${i}`),
    words,
  );

export const skillText = (name, more = '') => `---\nname: ${name}\ndescription: Does ${name}.\n${more}---\nBody.\n`;

/** A scratch project and home, whose administrator's folders are under `system/`. */
export function project() {
  const world = scratch();
  world.env.TARE_SYSTEM_ROOT = `${world.root}/system`;
  const site = (env, platform = 'linux') => ({ dir: world.dir, env: { ...world.env, ...env }, platform });
  const discover = (id, { env, platform, model } = {}) => discoverHost(id, site(env, platform), model);
  return {
    ...world,
    site,
    discover,
    weigh: (id, catalogs = [], options) => weighHost(discover(id, options), catalogs, counter),
    audit: async ({ env, ...options } = {}) =>
      (await advisedBill({ dir: world.dir, env: { ...world.env, ...env }, ...options })).bill,
  };
}

export const ofKind = (items, kind) => items.filter((item) => item.kind === kind);
export const findingOf = (bill, rule) => bill.findings.find((finding) => finding.rule === rule);
