import { join } from 'node:path';
import type { FileEdits } from '../../config/edit/edit.ts';
import { type FreshStartSetup, freshStartEntries, wholeFile } from '../hooks/fresh-start-setup.ts';
import type { HostSetup } from '../setup.ts';
import { userFolder } from './settings.ts';

const EVENTS = ['SessionStart', 'SessionEnd', 'BeforeAgent', 'BeforeModel'];

const file = ({ site }: HostSetup) => join(userFolder(site), 'settings.json');

/** Its priority is low, so that any rule of the user's comes first. */
const policyText = (recall: string) =>
  [
    '# Written by tare, and removed by `tare undo`.',
    '[[rule]]',
    'toolName = "run_shell_command"',
    `commandPrefix = ${JSON.stringify(recall)}`,
    'decision = "allow"',
    'priority = 1\n',
  ].join('\n');

export const recallPolicy = ({ site }: HostSetup): string => join(userFolder(site), 'policies', 'tare-recall.toml');

export const allowRecall = (setup: HostSetup, recall: string): FileEdits[] =>
  wholeFile(setup, recallPolicy(setup), policyText(recall));

export const geminiCliFreshStartSetup: FreshStartSetup = {
  file,
  edits: (setup, { hook, recall }) => [
    freshStartEntries(setup, { host: 'gemini-cli', path: file(setup), events: EVENTS }, hook),
    ...allowRecall(setup, recall),
  ],
};
