import { setEngineForFirstReading, setEngineForReplay } from '../usage/engine.ts';

export async function run(argv: string[]): Promise<number> {
  // First, or V8 would optimise Node's own loader while the report's code loads.
  setEngineForReplay();
  const { hasLedger, report } = await import('../usage/report.ts');
  if (!hasLedger()) setEngineForFirstReading();
  return report(argv);
}
