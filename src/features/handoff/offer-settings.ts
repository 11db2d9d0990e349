// What one run of the hook knows of the fresh start. By `--fresh-start`, `tune` gives each host its own thresholds.
import { parseTokenAmount } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import type { FreshStartHost } from '../../hosts/hooks/fresh-start.ts';
import type { Fits, FreshStartSettings } from '../../runtime/hooks/events.ts';
import type { Rates } from '../../tokens/prices/rates.ts';

export interface FreshStartContext {
  host: string;
  traits: FreshStartHost;
  env: Env;
  /** Absent where only the person's words are given back. */
  settings?: FreshStartSettings;
  /** Names this hook entry. */
  entry: string;
  /** Set for an entry that does nothing else. The other kind also holds rules and flows. */
  isDedicated: boolean;
  /** Set where `tune`, along with this entry, set the host to compact with no summary. It then keeps nothing. */
  skipsSummary: boolean;
  /** How the model runs tare in its shell. */
  command: string;
  fits: Fits;
  /** Whether the person chose `auto`, as against a config that came with a clone. */
  isAuto(): Promise<boolean>;
  ratesOf(model: string, promptTokens: number): Promise<Rates | undefined>;
  /** The skeleton and step of the flows that a conversation is in. */
  flowText(session: string): Promise<string | undefined>;
}

export const DEFAULT_SETTINGS: FreshStartSettings = { mode: 'ask', coldAbove: 100_000, above: 200_000 };

const amountText = (tokens: number) => (tokens % 1000 === 0 ? `${tokens / 1000}k` : String(tokens));

export const settingsText = ({ mode, coldAbove, above }: FreshStartSettings): string =>
  `mode=${mode},coldAbove=${amountText(coldAbove)},above=${amountText(above)}`;

/** Throws `usage`. */
export function parseSettings(text: string): FreshStartSettings {
  const settings = { ...DEFAULT_SETTINGS };
  for (const pair of text.split(',')) {
    const [key, value = ''] = pair.trim().split('=');
    const tokens = parseTokenAmount(value);
    if (key === 'mode' && (value === 'ask' || value === 'auto' || value === 'off')) settings.mode = value;
    else if ((key === 'coldAbove' || key === 'above') && tokens) settings[key] = tokens;
    else
      throw new TareError(
        'usage',
        `--fresh-start cannot take "${pair}". It reads like ${settingsText(DEFAULT_SETTINGS)}.`,
      );
  }
  return settings;
}
