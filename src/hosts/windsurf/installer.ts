import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN } from '../installer.ts';

export const windsurfInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable((name) => `\${env:${name}}`),
  disabled: () => ({ disabled: true }),
  hostOnlyKeys: { oauth: SIGNS_IN, oauthClientId: SIGNS_IN },
};
