import { join } from 'node:path';
import type { FileEdits } from '../../config/edit/edit.ts';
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

/** A project's rule does not stand in for the user's, which holds in all projects. */
export function allowRecall(setup: HostSetup, path: string, recall: string): FileEdits[] {
  const rule = `Bash(${recall}:*)`;
  const holdsThere = (other?: string) => other === path || other === file(setup);
  if (permissions(setup, 'allow').some((allowed) => allowed.rule === rule && holdsThere(allowed.at.path))) return [];
  return [{ path, format: 'json', edits: [{ op: 'append', keys: ['permissions', 'allow'], value: rule }] }];
}

export const claudeCodeFreshStartSetup: FreshStartSetup = {
  file,
  auto: "Start afresh unasked, and put the hand-off in place of the host's summary",
  edits(setup, { hook, recall }) {
    const entries = freshStartEntries(setup, { host: 'claude-code', path: file(setup), events: EVENTS }, hook);
    const allow = allowRecall(setup, file(setup), recall).flatMap(({ edits }) => edits);
    const mod = isAtLeast(setup, MOD_SEEN_ON) ? Object.entries(modFiles(hook)) : [];
    return [
      { ...entries, edits: [...entries.edits, ...allow] },
      ...mod.flatMap(([name, text]) => wholeFile(setup, join(modFolder(setup), name), text)),
    ];
  },
};
