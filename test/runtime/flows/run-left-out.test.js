import { expect, test } from 'vitest';
import { serveStdio, textOf } from '../../support/client.js';
import { REFUND, refundWorld } from './refund-world.js';

test('a call that leaves out its open run is told the right next move', async () => {
  const host = await serveStdio(refundWorld());
  const call = (name, args) => host.request('tools/call', { name, arguments: args });
  const lookUp = async () => textOf(await call('pay__lookup', { order: 'A' }));
  const refund = async () => textOf(await call('call_tool', { name: 'pay.refund', arguments: REFUND }));
  expect(await lookUp()).not.toMatch(/named no run/);
  expect(await refund()).toMatch(/Call start_flow with/);
  const run = (await call('start_flow', { name: 'refund' }))._meta['tare/run'];
  expect(await lookUp()).toContain(
    `still at step "verify". If it was for that run, make it again through call_tool, with run: "${run}"`,
  );
  expect(await refund()).toContain(`Run ${run} is open, at step "verify". This step ends when pay.lookup succeeds.`);
  expect(textOf(await call('call_tool', { name: 'pay.lookup', arguments: { order: 'A' }, run }))).toMatch(/step "pay"/);
  expect(await lookUp()).not.toMatch(/named no run/);
});
