import { Option } from 'commander';
import { HOOK_DIALECTS, type HookHost } from '../../hosts/hooks/dialects.ts';
import { type CallerFlags, type ConfigFlags, commandNamed, withCallerFlags, withConfigFlags } from '../flags.ts';

export interface HookFlags extends ConfigFlags, CallerFlags {
  host: HookHost;
}

export function parseHookFlags(argv: string[]): HookFlags {
  const host = new Option('--host <id>', 'whose event this is')
    .choices(Object.keys(HOOK_DIALECTS))
    .makeOptionMandatory();
  return withCallerFlags(withConfigFlags(commandNamed('hook').addOption(host)))
    .addHelpText(
      'after',
      '\nA host runs this, with its event on stdin; the answer goes to stdout. `tare init` installs it.',
    )
    .parse(argv, { from: 'user' })
    .opts<HookFlags>();
}
