// The value of `tare hook --fresh-start`, by which `tune` gives each host its own thresholds for all projects.
import { parseTokenAmount } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { FreshStartSettings } from '../../runtime/hooks/events.ts';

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
