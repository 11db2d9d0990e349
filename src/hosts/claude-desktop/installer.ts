import { commandAndArgs, envTable, type HostInstaller } from '../installer.ts';

export const claudeDesktopInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable(),
  hostOnlyKeys: {},
};
