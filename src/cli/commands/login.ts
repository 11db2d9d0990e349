import { Option } from 'commander';
import { listServer } from '../../mcp/upstream/list-server.ts';
import { login, logout } from '../../mcp/upstream/oauth/login.ts';
import { plural, printable } from '../../render/terminal.ts';
import { commaList, commandNamed, durationFlag, withConfigFlags } from '../flags.ts';
import { openBrowser } from '../login/browser.ts';
import { type TargetFlags, targetNamed } from '../login/target.ts';
import { print, warn } from '../output.ts';
import { atTerminal } from '../prompt.ts';

interface LoginFlags extends TargetFlags {
  scope?: string[];
  redirectUri?: string;
  timeout?: number;
  browser: boolean;
  logout?: boolean;
}

const LIST_WITHIN_MS = 10_000;

export async function run(argv: string[]): Promise<number> {
  const command = withConfigFlags(commandNamed('login'))
    .argument('<server>', "its name in the config, else in a host's own files")
    .addOption(new Option('--host <id>', "take the server from this host's own files").conflicts('config'))
    .option('--scope <a,b>', 'ask for these OAuth scopes too', commaList)
    .option('--redirect-uri <url>', 'the loopback address that your client is registered with (default: a free port)')
    .option('--timeout <duration>', 'how long to wait for the sign-in (default: 5m)', durationFlag)
    .option('--no-browser', 'only print the address')
    .option('--logout', "revoke and delete the server's stored tokens instead")
    .parse(argv, { from: 'user' });
  const flags = command.opts<LoginFlags>();
  const [name = ''] = command.args;
  const { env } = process;
  const { launch, startTimeout = LIST_WITHIN_MS } = await targetNamed(name, flags);
  if (flags.logout) {
    const ended = await logout(name, launch, env);
    print(ended ? `Signed out of ${name}.` : `You were not signed in to ${name}.`);
    if (ended?.unrevoked)
      warn(printable(`the tokens are deleted, but ${ended.unrevoked}. Withdraw tare's access in your account there.`));
    return 0;
  }
  const { issuer } = await login(name, launch, {
    env,
    scopes: flags.scope,
    redirectUri: flags.redirectUri,
    timeoutMs: flags.timeout,
    openUrl(url) {
      warn(`sign in to ${name} at this address:\n\n  ${url}\n`);
      if (flags.browser && atTerminal()) openBrowser(url);
    },
  });
  print(printable(`Signed in to ${name} through ${issuer}.`));
  const { tools } = await listServer(name, launch, { env, timeoutMs: startTimeout });
  print(`It lists ${plural(tools.length, 'tool')}.`);
  return 0;
}
