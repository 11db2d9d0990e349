import { delimiter, dirname } from 'node:path';
import type { Env } from '../../../core/locations.ts';

/** Variables that say where things are, and hold no credential. */
const SAFE = new Set(
  `HOME LOGNAME USER SHELL TERM TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE DISPLAY WAYLAND_DISPLAY XAUTHORITY
  XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME
  NODE_EXTRA_CA_CERTS SSL_CERT_DIR SSL_CERT_FILE
  APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES
  PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR`.split(/\s+/),
);

const SYSTEM_PATH = process.platform === 'win32' ? [] : ['/usr/local/bin', '/usr/bin', '/bin'];
const spelling = (name: string) => (process.platform === 'win32' ? name.toUpperCase() : name);

/** A proxy's address goes along too, unless it holds a password. */
export const isPassedToServers = (name: string, value = ''): boolean =>
  SAFE.has(spelling(name)) || (/^(?:https?|all|no)_proxy$/i.test(name) && !value.includes('@'));

/** The safe part of our environment with the server's own over it. */
export function serverEnvironment(env: Env, own: Readonly<Record<string, string>>): Record<string, string> {
  const ours = new Map(Object.entries(env).map(([name, value]) => [spelling(name), value]));
  // A desktop host hands down a bare PATH, on which `node` and `npx` would not be found.
  const folders = [...(ours.get('PATH')?.split(delimiter) ?? SYSTEM_PATH), dirname(process.execPath)];
  return Object.fromEntries([
    ...[...ours].filter(([name, value]) => value !== undefined && isPassedToServers(name, value)),
    ['PATH', [...new Set(folders)].filter(Boolean).join(delimiter)],
    ...Object.entries(own).map(([name, value]) => [spelling(name), value]),
  ]);
}
