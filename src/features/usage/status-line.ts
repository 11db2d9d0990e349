import { DAY_MS } from '../../core/amounts.ts';
import type { LimitReading, SessionStatus } from '../../hosts/transcripts/events.ts';
import type { Rates } from '../../tokens/prices/rates.ts';
import { usualRatios } from '../../tokens/prices/usual-ratios.ts';
import { bytesPerToken } from './window.ts';

const short = (tokens: number) => (tokens < 1000 ? String(Math.round(tokens)) : `${Math.round(tokens / 1000)}k`);
const dollars = (amount: number) => `$${amount.toFixed(amount < 0.1 ? 3 : 2)}`;

/** From here on, a window's end is worth knowing. */
const NEARLY_FULL = 80;

export const windowName = (minutes: number): string =>
  minutes === 10_080 ? 'week' : minutes % 1440 === 0 ? `${minutes / 1440}d` : `${Math.round(minutes / 6) / 10}h`;

function limitText({ minutes, percent, resetsAt }: LimitReading, now: number): string {
  const end = new Date(resetsAt);
  const day = resetsAt - now > DAY_MS ? `${end.toDateString().slice(0, 3)} ` : '';
  const until = percent >= NEARLY_FULL ? ` until ${day}${end.toTimeString().slice(0, 5)}` : '';
  return `${windowName(minutes)} ${Math.floor(percent)}%${until}`;
}

/** A subscription's limits, the context, its fixed part, and what the next turn's prompt costs with a warm cache and with a cold one. */
export function statusLine(status: SessionStatus, rates: Rates | undefined, now: number): string {
  const { model, prompt, output, share, first, coldAt } = status;
  const limits = status.limits.map((limit) => limitText(limit, now));
  if (prompt === 0) return [...limits, 'context: no turn yet'].join(' · ');
  const prices = rates ?? usualRatios(model);
  const write = status.longCache ? prices.cacheWrite1h : prices.cacheWrite;
  const priced = (amount: number) => (rates ? dollars(amount / 1e6) : `as ${short(amount)} input tokens`);
  const [warm, cold] = [prompt * prices.cacheRead + output * write, (prompt + output) * write].map(priced);
  const fixed = first && Math.min(prompt, Math.max(0, first.prompt - first.userBytes / bytesPerToken(model)));
  const isCold = status.isCold || (coldAt !== undefined && coldAt <= now);
  // The host may not ask again for a while, so a time of day stays true where a countdown would not.
  const when = coldAt === undefined ? 'once cold' : `cold, from ${new Date(coldAt).toTimeString().slice(0, 5)}`;
  return [
    ...limits,
    `context ${short(prompt)}${Number.isFinite(share) ? ` (${Math.round(100 * share)}%)` : ''}`,
    fixed !== undefined && `fixed ${short(fixed)}`,
    isCold ? `next turn ${cold}: the cache is cold` : `next turn ${warm} · ${cold} ${when}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
