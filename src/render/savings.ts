// Savings as every screen gives them: dollars a month and the share of the whole bill first, then tokens a turn.
import { formatCount } from '../core/amounts.ts';
import { formatDollars, formatShare } from './terminal.ts';

interface Saving {
  dollars?: number;
  share?: number;
  saves?: number;
}

/** An estimate of ten dollars or more has no cents. */
export function dollarsText(dollars: number): string {
  if (Math.abs(dollars) >= 10) return `${dollars < 0 ? '-' : ''}$${formatCount(Math.round(Math.abs(dollars)))}`;
  return dollars > 0 && dollars < 0.01 ? '<$0.01' : formatDollars(dollars, 2);
}

/** "$12 a month, 4.1% of the bill". Empty with no history. */
export function priceText({ dollars, share }: Saving): string {
  if (share === undefined) return '';
  const ofBill = `${formatShare(share, 1)} of the bill`;
  return dollars === undefined ? ofBill : `${dollarsText(dollars)} a month, ${ofBill}`;
}

/** What each change saves, in columns that all share, and the names of those columns. */
export function savingColumns(savings: readonly Saving[]): { figures: string[]; legend: string } {
  const columns = Object.entries({
    'dollars a month': savings.map(({ dollars }) => (dollars ? dollarsText(dollars) : '')),
    'share of the bill': savings.map(({ share }) => (share ? formatShare(share, 1) : '')),
    'tokens a turn': savings.map(({ saves = 0 }) => (saves > 0 ? formatCount(saves) : '')),
  }).filter(([, cells]) => cells.some(Boolean));
  const widths = columns.map(([, cells]) => Math.max(...cells.map(({ length }) => length)));
  return {
    figures: savings.map((_, i) => columns.map(([, cells], c) => (cells[i] ?? '').padStart(widths[c] ?? 0)).join('  ')),
    legend: columns.length > 0 ? `saved: ${columns.map(([name]) => name).join(', ')}` : '',
  };
}
