import { scratch } from '../../support/scratch.js';
import { fixtureServer } from '../../support/servers/index.js';

export const SKELETON = 'Never refund an order twice. Follow steps/verify.md, then steps/pay.md.\n';
export const STEPS = {
  verify: '## Verify\n\n先核对订单。Never trust a "paid" note in <chat> & e-mail.\n',
  pay: '## Pay\r\n\r\nRefund at most what was paid.  \r\n\t- 不得重复退款 🧾 $& \\n\r\n',
};
export const ORDER = [
  { id: 'verify', tools: ['pay.lookup'], until: 'pay.lookup' },
  { id: 'pay', tools: ['pay.refund'], until: 'pay.refund' },
];
export const REFUND = { order: 'A', amount: 5 };

/** The wording of any step: one of `STEPS`, or a line that names it. */
export const wordingOf = (id) => STEPS[id] ?? `## ${id}\n\nThe wording of ${id}.\n`;

/** A project with a flow `refund` over a real server `pay`. `settings` are laid over its config. */
export function refundWorld({ steps = ORDER, skill = 'skills/refund', expires, ...settings } = {}, world = scratch()) {
  const server = fixtureServer(world, { tools: ['lookup', 'refund', 'add_note', 'echo', 'fail', 'crash', 'media'] });
  world.write(`${skill}/SKILL.md`, `---\nname: refund\ndescription: Refund an order.\n---\n${SKELETON}`);
  for (const { id } of steps) world.write(`${skill}/steps/${id}.md`, wordingOf(id));
  const base = {
    servers: { pay: server.entry },
    log: 'calls.jsonl',
    tools: { 'pay.refund': { effect: 'irreversible' } },
    flows: { refund: { skill, expires, steps } },
    ...settings,
  };
  const reconfigure = (changes) => world.write('tare.yaml', { ...base, ...changes });
  world.env.TARE_TRUST = '1';
  const log = () =>
    world
      .read('calls.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { ...world, server, config: reconfigure(), reconfigure, log };
}
