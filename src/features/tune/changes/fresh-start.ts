// The offer of a fresh start, at the thresholds that suit the user's history, and the same with no question.
import { formatCount } from '../../../core/amounts.ts';
import { recallCommand } from '../../../hosts/hooks/fresh-start-setup.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import { installedFreshStart } from '../../handoff/installed.ts';
import { DEFAULT_SETTINGS, settingsText } from '../../handoff/offer-settings.ts';
import { thisTare } from '../../setup/context.ts';
import { ENOUGH } from '../../usage/enough-history.ts';
import { bestFreshStart } from '../../usage/what-if.ts';
import type { Change, TuneFacts } from '../change.ts';

export function freshStartChanges({ setup, tuning, observed, history }: TuneFacts): Change[] {
  const { freshStart } = tuning;
  if (!freshStart || hostNamed(setup.host).hooksOff?.(setup, 'user')) return [];
  const installed = installedFreshStart(setup, freshStart);
  const suited = history.turns >= ENOUGH.turns ? bestFreshStart(observed.recorded) : undefined;
  const { coldAbove, above } = installed ?? suited ?? DEFAULT_SETTINGS;
  const tare = thisTare();
  const recall = recallCommand(tare, setup);

  function change(mode: 'ask' | 'auto'): Omit<Change, 'id' | 'kind' | 'message'> {
    const thresholds = { coldAbove: mode === 'auto' && freshStart?.autoByHost ? above : coldAbove, above };
    const hook = [...tare, 'hook', '--host', setup.host, '--fresh-start', settingsText({ mode, ...thresholds })];
    const isInForce = installed !== undefined && (mode === 'ask' || installed.mode === mode);
    return {
      evidence: ['with every offer taken', freshStart?.note].filter(Boolean).join('; '),
      scope: 'user',
      policy: { freshStart: thresholds },
      alternatives: 'fresh-start',
      edits: (changed) =>
        isInForce ? [] : (freshStart?.edits(changed, { hook, recall, isAuto: mode === 'auto', above }) ?? []),
    };
  }

  const when = `past ${formatCount(above)} tokens, or ${formatCount(coldAbove)} after a pause`;
  const ask: Change = { id: 'fresh-start', kind: 'safe', message: `Offer a fresh start ${when}`, ...change('ask') };
  if (!freshStart.auto) return [ask];
  const givesUp = [freshStart.autoGivesUp, 'choosing the moment, and what only a summary would tell']
    .filter(Boolean)
    .join(', ');
  return [ask, { id: 'fresh-start-auto', kind: 'tradeoff', message: freshStart.auto, givesUp, ...change('auto') }];
}
