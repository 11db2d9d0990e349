import { commandAndArgs, envTable, type HostInstaller, UNSEEN_SWITCHES } from '../installer.ts';

export const claudeDesktopInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable(),
  hostOnlyKeys: {},
  notes: () => [UNSEEN_SWITCHES],
};
