import { formatCount } from '../../core/amounts.ts';
import { plural } from '../../render/terminal.ts';

/** With less than this, a thing that was not used may simply not have had its occasion. */
export const ENOUGH = { days: 14, turns: 200 };

/** Days further back than this say nothing of what is needed today. */
export const RECENT_DAYS = 60;

/** Dollars are given for a month of this many days. */
export const MONTH_DAYS = 30;

export interface HistorySize {
  days: number;
  turns: number;
}

export const isEnough = ({ days, turns }: HistorySize): boolean => days >= ENOUGH.days && turns >= ENOUGH.turns;

export const sizeInWords = ({ days, turns }: HistorySize): string =>
  `${plural(days, 'day')} and ${plural(turns, 'turn')}`;

export const tooLittleHistory = (size: HistorySize): string =>
  `${size.turns === 0 ? 'There is no recent history' : `The recent history is too little, at ${sizeInWords(size)}`}. ` +
  `Nothing is called unused before ${ENOUGH.days} days of use and ${formatCount(ENOUGH.turns)} turns within the last ${RECENT_DAYS} days.`;
