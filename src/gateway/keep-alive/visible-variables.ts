// A kept gateway is started with these variables and no others, and serves only commands that give the same.
import { type Env, tareHome } from '../../core/locations.ts';
import { isPassedToServers } from '../../mcp/upstream/stdio/environment.ts';

/** What tare, Node and the store's driver go by. */
const READ_BY_TARE = /^(?:PATH$|TARE_|NODE_|PG|HF_|OTEL_|LD_|DYLD_)|_PROXY$/i;
/** What a shell changes as it goes. */
const SHELL_STATE = /^(?:_|PWD|OLDPWD|SHLVL)$/;
/** Keys that hand every variable on, an entry of a host that init left values with, or an escape that may hide either. */
const USES_ALL = /\b(?:inheritEnv|before|after|module)["']?\s*:|\$\{TARE_(?!CWD\b)|\\[xuU\r\n]/;

/** All that a config's gateway can tell of a command: the variables that it may use, and the folder as `TARE_CWD`. */
export function visibleVariables(configText: string, env: Env, folder: string): Record<string, string> {
  const named = new Set([...configText.matchAll(/\$\{(\w+)/g)].map(([, name]) => name));
  const usesAll = USES_ALL.test(configText);
  const isVisible = (name: string) =>
    named.has(name) || (usesAll ? !SHELL_STATE.test(name) : READ_BY_TARE.test(name) || isPassedToServers(name));
  const usesFolder = /\$\{TARE_|\\[xuU\r\n]/.test(configText);
  const all = { ...env, TARE_HOME: tareHome(env), TARE_CWD: usesFolder ? env.TARE_CWD || folder : undefined };
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, value]) => (value !== undefined && isVisible(name) ? [[name, value]] : [])),
  );
}
