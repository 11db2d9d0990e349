// Which literals stay with the host when init moves a server: all that core/secrets.ts knows, and whatever is in doubt.
import { isObject, type Json } from '../../core/json.ts';
import { namedValues } from '../../core/named-secrets.ts';
import { isSecretName, maskText } from '../../core/secrets.ts';

// A value wrongly held back costs one variable, and one wrongly copied may be published. So these err towards secret.
const SECRET_NAME =
  /key|token|secret|pass|cred|auth|dsn|webhook|session|cookie|connection|salt|private|licen[cs]e|(?:^|[_-])(?:pw|pin|sk)(?:$|[_-])/i;
const SECRET_INSIDE = /(?:key|token|secret|pass(?:w(?:or)?d)?|pwd?|authorization|cookie)["']?\s*[:=]\s*\S/i;
const USER_IN_URL = /:\/\/[^\s/]*@/;

/** A long run that mixes letters and digits, or the two cases, as no word or file name does. */
function holdsRandomRun(text: string): boolean {
  if (/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.test(text)) return true;
  return (text.match(/[A-Za-z\d+]{16,}/g) ?? []).some((run) => (run.match(/\d[A-Za-z]|[a-z][A-Z]/g) ?? []).length > 2);
}

/** What a switch is set to. Its key may be any name, such as that of a skill about keys. */
const SWITCH_VALUE = /^(?:true|false|on|off|allow|ask|deny|name-only|user-invocable-only|\d|\s*)$/i;

/** Whether a literal may be a secret, given the key, header or flag that it is the value of. */
export function mayBeSecret(text: string, name = ''): boolean {
  if (SWITCH_VALUE.test(text) || /^(?:Bearer|Basic|token) $/i.test(text)) return false;
  if (isSecretName(name) || SECRET_NAME.test(name)) return true;
  if (maskText(text) !== text || namedValues(text).length > 0) return true;
  if (SECRET_INSIDE.test(text) || USER_IN_URL.test(text) || holdsRandomRun(text)) return true;
  // As in `docker run -e NAME=value`.
  const [, variable, value = ''] = /^([A-Z][A-Z\d_]*)=(.*)/s.exec(text) ?? [];
  return variable !== undefined && variableMayBeSecret(value, variable);
}

const SETTING_NAME = /(?:^|_)(?:LEVEL|ENV|MODE|MODEL|REGION|HOST|PORT|FORMAT|LANG|TZ|TIMEOUT|VERSION|DIR|PATH|FILE)$/i;
const SETTING_VALUE = [
  /^(?:[^\p{L}\p{N}]{0,3}|\$\{\w+\})$/u,
  /^(?:\d{1,5}|[a-z]{1,10}(?:,[a-z]{1,16})*)$/,
  /^(?:[~.]{0,2}|[A-Za-z]:)[\\/]/,
  /^[a-z]+:\/\/[^?#]*$/,
];

/** A variable is the usual home of a secret, so its value is one unless it is plainly a setting: a word, number, path or address. */
export const variableMayBeSecret = (text: string, name: string): boolean =>
  mayBeSecret(text, name) ||
  !(
    SETTING_NAME.test(name) ||
    /^(?:true|false|(?:Bearer|Basic|token) )$/i.test(text) ||
    SETTING_VALUE.some((form) => form.test(text))
  );

/** The flag that an argument is the value of, if any. */
export const flagBefore = (previous: Json | undefined): string =>
  typeof previous === 'string' && /^-[\w-]+$/.test(previous) ? previous : '';

/** Any header may hold a credential, but for a few. */
export const headerMayBeSecret = (text: string, header: string): boolean =>
  mayBeSecret(text, /^(?:accept|content-type|user-agent)$/i.test(header) ? header : 'secret');

export type SecretTest = (text: string, name: string) => boolean;

function testUnder(table: string): SecretTest {
  if (/headers$/i.test(table)) return headerMayBeSecret;
  return /^env(?:ironment)?$/.test(table) ? variableMayBeSecret : mayBeSecret;
}

/** A variable, in any host's syntax. */
const VARIABLE = /\$\{[\w:.-]*?(?::-([^}]*))?\}|^\$[A-Z_]\w*$|\{(?:env|file):[^}]*\}/;

/** The strings in a settings file that must not be printed. */
export function secretsIn(value: Json | undefined, name = '', isSecret: SecretTest = mayBeSecret): string[] {
  if (typeof value === 'string') {
    const literals = value.split(VARIABLE).filter(Boolean);
    const isHeld = name.startsWith('TARE_') && name !== 'TARE_HOME';
    return literals.some((text) => isHeld || isSecret(text, name)) ? [value] : [];
  }
  if (Array.isArray(value)) return value.flatMap((item, i) => secretsIn(item, flagBefore(value[i - 1])));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => secretsIn(item, key, testUnder(name)));
}
