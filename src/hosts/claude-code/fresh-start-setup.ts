import { join } from 'node:path';
import type { Edit } from '../../config/edit/edit.ts';
import { type FreshStartSetup, freshStartEntries, wholeFile } from '../hooks/fresh-start-setup.ts';
import type { HostSetup } from '../setup.ts';
import { isAtLeast } from '../versions.ts';
import { MOD_NAME, modFiles } from './mod.ts';
import { permissions, userFolder } from './settings.ts';

const EVENTS = ['SessionStart', 'SessionEnd', 'UserPromptSubmit'];
/** An older version gets the command hooks alone, which do the same in more steps. */
const MOD_SEEN_ON = '2.1.358';

const file = ({ site }: HostSetup) => join(userFolder(site), 'settings.json');

/** It loads a plugin from among the skills with no question. */
export const modFolder = ({ site }: HostSetup): string => join(userFolder(site), 'skills', MOD_NAME);

export const claudeCodeFreshStartSetup: FreshStartSetup = {
  file,
  auto: "Start afresh unasked, and put the hand-off in place of the host's summary",
  edits(setup, { hook, recall }) {
    const entries = freshStartEntries(setup, { host: 'claude-code', path: file(setup), events: EVENTS }, hook);
    const rule = `Bash(${recall}:*)`;
    const isAllowed = permissions(setup, 'allow').some((allowed) => allowed.rule === rule);
    const allow: Edit[] = isAllowed ? [] : [{ op: 'append', keys: ['permissions', 'allow'], value: rule }];
    const mod = isAtLeast(setup, MOD_SEEN_ON) ? Object.entries(modFiles(hook)) : [];
    return [
      { ...entries, edits: [...entries.edits, ...allow] },
      ...mod.flatMap(([name, text]) => wholeFile(setup, join(modFolder(setup), name), text)),
    ];
  },
};
