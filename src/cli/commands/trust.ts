import { TareError } from '../../core/errors.ts';
import { rememberConsent } from '../../features/setup/apply.ts';
import { discoverHost, HOST_IDS } from '../../hosts/registry.ts';
import { gatewaysOf } from '../../hosts/slots.ts';
import { optionalConfig, whatItRuns } from '../config-access.ts';
import { commandNamed } from '../flags.ts';
import { print } from '../output.ts';

export async function run(argv: string[]): Promise<number> {
  const command = commandNamed('trust')
    .argument('[file]', 'the config (default: the nearest tare.yaml upward)')
    .parse(argv, { from: 'user' });
  const config = optionalConfig({ config: command.args[0] });
  if (!config) throw new TareError('usage', 'found no tare.yaml here or above.');
  for (const id of HOST_IDS) {
    const setup = discoverHost(id, { dir: config.dir, env: process.env, platform: process.platform });
    // An entry that names programs of its own is more than this file shows.
    const servers = gatewaysOf(setup, config.path, { sharedOnly: true });
    await rememberConsent({ ...setup, servers }, [config.path]);
  }
  print([
    `${config.path} is trusted until it changes. It may run these, and hand them your variables:`,
    ...whatItRuns(config),
  ]);
  return 0;
}
