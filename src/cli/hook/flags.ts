import { Option } from 'commander';
import { parseSettings } from '../../features/handoff/offer-settings.ts';
import { HOOK_DIALECTS, type HookHost } from '../../hosts/hooks/dialects.ts';
import type { FreshStartSettings } from '../../runtime/hooks/events.ts';
import { type CallerFlags, type ConfigFlags, commandNamed, withCallerFlags, withConfigFlags } from '../flags.ts';

export interface HookFlags extends ConfigFlags, CallerFlags {
  host: HookHost;
  freshStart?: FreshStartSettings;
  /** The host's name for the gateway. */
  preselect?: string;
  wide?: boolean;
  skeleton?: number;
}

export function parseHookFlags(argv: string[]): HookFlags {
  const host = new Option('--host <id>', 'whose event this is')
    .choices(Object.keys(HOOK_DIALECTS))
    .makeOptionMandatory();
  return withCallerFlags(withConfigFlags(commandNamed('hook').addOption(host)))
    .option(
      '--fresh-start <settings>',
      'only offer fresh starts, as in mode=ask,coldAbove=100k,above=200k',
      parseSettings,
    )
    .option('--preselect <gateway>', "only choose this gateway's tools for a prompt, as a plugin asks")
    .option('--wide', "this entry lifts the host's limit on a hook's text")
    .option('--skeleton <part>', 'only give this part of a skeleton or step, where the main entry has no room', Number)
    .addHelpText(
      'after',
      '\nA host runs this, with its event on stdin; the answer goes to stdout. `tare init` installs it.',
    )
    .parse(argv, { from: 'user' })
    .opts<HookFlags>();
}
