import { expect, test } from 'vitest';
import { billPage } from '../../../src/features/report/bill-page.ts';
import { manyTools, project } from '../audit/setups.js';

test('a finding names only the savings that it has, and no $0.00', async () => {
  const world = project();
  const bill = await world.audit({ from: [world.write('big.json', { tools: manyTools(3) })] });
  const findings = [
    { severity: 'info', message: 'No gain.', saves: 0, dollars: 0, share: 0 },
    { severity: 'info', message: 'Tokens alone.', saves: 40, dollars: 0, share: 0 },
    { severity: 'info', message: 'Both.', saves: 900, dollars: 2.5, share: 0.04 },
  ];
  const page = billPage({ ...bill, findings }, { view: { cwd: world.dir, home: world.home } });
  expect(page.match(/(?:No gain|Tokens alone|Both)\.[^<]*/g)).toEqual([
    'No gain.',
    'Tokens alone. Saves 40 tokens a turn.',
    'Both. Saves $2.50 a month, 4.0% of the bill, 900 tokens a turn.',
  ]);
});
