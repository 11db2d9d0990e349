import { join } from 'node:path';
import type { FileEdits } from '../../config/edit/edit.ts';
import { type FreshStartSetup, freshStartEntries } from '../hooks/fresh-start-setup.ts';
import type { HostSetup } from '../setup.ts';
import { isAtLeast } from '../versions.ts';
import { codexHome } from './settings.ts';

const EVENTS = ['SessionStart', 'UserPromptSubmit'];
const SEEN_ON = '0.177.3';

const file = ({ site }: HostSetup) => join(codexHome(site), 'hooks.json');

/** Its sandbox lets the model read, so recall needs no rule. */
export const codexFreshStartSetup: FreshStartSetup = {
  file,
  auto: 'Start afresh unasked, by a compaction with the hand-off and no summary, which Codex marks as under development',
  autoGivesUp: 'subagents, a /review that fills the context, all history at a compaction until you trust the hooks',
  autoByHost: true,
  note: 'Codex asks once whether to trust the hooks',
  edits(setup, { hook, isAuto, above }) {
    const isKnown = isAtLeast(setup, SEEN_ON);
    if (isAuto && !isKnown) return [];
    const events = isAuto ? [...EVENTS, 'PreCompact'] : EVENTS;
    const entries = freshStartEntries(setup, { host: 'codex', path: file(setup), events }, hook);
    const compaction: FileEdits = {
      path: join(codexHome(setup.site), 'config.toml'),
      format: 'toml',
      edits: [
        { op: 'set', keys: ['features', 'token_budget'], value: true },
        { op: 'set', keys: ['model_auto_compact_token_limit'], value: above },
        // A subagent would compact so too, and lose its task: no hook can add to its context, and the task is encrypted.
        { op: 'set', keys: ['agents', 'enabled'], value: false },
      ],
    };
    return isAuto ? [entries, compaction] : [entries];
  },
};
