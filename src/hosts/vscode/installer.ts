import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN, UNSEEN_SWITCHES } from '../installer.ts';

export const vscodeInstaller: HostInstaller = {
  command: (argv) => ({ type: 'stdio', ...commandAndArgs(argv) }),
  environment: envTable((name) => `\${env:${name}}`),
  hostOnlyKeys: {
    oauth: SIGNS_IN,
    envFile: 'the host reads its envFile',
    sandboxEnabled: 'the host runs it in a sandbox',
    dev: 'the host watches and debugs it',
  },
  notes: () => [UNSEEN_SWITCHES],
};
