// The one test for what is a secret: by its name, by its form, or because a config holds it.
import { isObject, type Json, stringifyJson } from './json.ts';
import { isLiteralSecret, isSecretName, looksRandom, namedValues } from './named-secrets.ts';

export { isSecretName };

export const MASK = '***';

/** Each takes one word at most, and none of the signs that join commands. */
const CREDENTIAL_FORMS = new RegExp(
  [
    // A name in plain words, such as `npm_config_user_agent`, is no key.
    /\b(?![a-z]{2,3}(?:[-_][a-z]{1,12}){2,12}(?![\w-]))(?:(?:sk|pk|rk)[-_][\w-]{20,}|(?:npm|ntn|hf|gsk|whsec)_[\w-]{16,})/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|ya29\.|hv[sb]\.|pypi-AgE)[\w-]{16,}/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/,
    /(?<=\bBearer )(?!(?:auth[a-z]*|credentials?|tokens?)\b(?![\w~+/=-]))[\w.~+/=-]{8,}/,
    /(?<=:\/\/[^\s:/@]{0,64}:)[^\s/"]{1,256}(?=@)/,
    /(?<=:\/\/)(?=[\w-]{0,255}\d)[\w-]{20,256}(?=@)/,
    /(?<=[?&][\w-]{0,24}(?:[Tt]oken|[Kk]ey|[Ss]ecret|[Pp]assword|sig|[Ss]ignature)=)(?!\$?\{)[^\s&"']+/,
    /(?<=hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)[\w/-]{20,}/,
  ]
    .map((form) => form.source)
    .join('|'),
  'g',
);

/** Only lines of base64 are a key's body, so the marker hides nothing else that follows it. */
const PRIVATE_KEY_BODY =
  /(?<=PRIVATE KEY-----(?:\s|\\[nr]){0,8})(?:[A-Za-z\d+/=]{32,}(?:\s|\\[nr]){0,8})+(?:[A-Za-z\d+/=]{1,31}(?:\s|\\[nr]){0,8}(?=-----END))?|(?<=PRIVATE KEY-----\s{0,8})[A-Za-z\d+/=]{1,31}(?=\s{0,8}-----END)/g;
/** A tool may show a key with something before each line, such as its number, and an encrypted key has headers. */
const PRIVATE_KEY_BLOCK =
  /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:(?!-----(?:BEGIN|END))[\s\S]){0,16000}(?:-----END)?/g;
const KEY_LINE = /[A-Za-z\d+/=]{60,}|[A-Za-z\d+/=]{1,59}(?=\r?\n[^\n]{0,200}-----END)/g;

const maskKeyLines = (block: string) => (/[A-Za-z\d+/=]{60}/.test(block) ? block.replace(KEY_LINE, MASK) : block);

/** What stands before a secret that has no telling name: a program's flag, a statement, a Chinese sentence. */
const LEADS = [
  /\b(?:mysql\w{0,8}|mariadb)\b[^\n;|&]{0,200}? -p/,
  /\b(?:sshpass|(?:docker|podman|az|oc|cf) login|mongosh)\b[^\n;|&]{0,200}? -p ?/,
  /\b(?:sqlcmd|bcp)\b[^\n;|&]{0,200}? -P ?/,
  / -pass(?:in|out|word)? pass:/,
  /\bredis-cli\b[^\n;|&]{0,200}? -a /,
  /\bcurl\b[^\n;|&]{0,200}? (?:-u ?|--user[ =])["']?[^\s:]{0,64}:/,
  /\bgh secret set\b[^\n;|&]{0,200}? (?:-b ?|--body[ =])/,
  /\becho (?:-n )?(?=[^\s|]{6,256} ?\|[^\n;|&]{1,200}--(?:password-stdin|with-token))/,
  /\b(?:IDENTIFIED(?: WITH \w{1,32})? BY|identified by) (?=')/,
  /\b[Cc]ookie: [^\n]{0,400}?; ?[\w.-]{0,32}(?:[Ss]ess|SESS|sid|SID)\w{0,8}=/,
  /(?:密码|密钥|令牌) ?[是为:：=] ?(?=[!-~]{6})/,
];
const PASSWORD = /(["']?)(?![$<{-])([!#-&(-:<-_a-{}~]{3,})/;
const PASSWORD_AFTER_LEAD = new RegExp(`(${LEADS.map((lead) => lead.source).join('|')})${PASSWORD.source}`, 'g');

/** The secrets in a command's words or a table's values. A word after a flag is one value, whatever it holds. */
export function secretsInWords(words: readonly string[]): string[] {
  return words.flatMap((word, i) => {
    const [, name = '', value] = /^([\w-]+)(?:(?:=|: *)(?:(?:Bearer|Basic) )?(.+))?$/s.exec(word) ?? [];
    const whole = isSecretName(name) ? (value ?? (word.startsWith('-') ? words[i + 1] : undefined)) : undefined;
    const password = URL.canParse(word) ? new URL(word).password : '';
    return [whole ?? '', password, ...namedValues(word).map((named) => named.value)].filter(Boolean);
  });
}

/** A value this short would be found in ordinary words. */
const SHORTEST_SECRET = 6;

const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

/** A server may echo a secret inside JSON, inside JSON in JSON, or in an address. */
const spellingsOf = (secret: string): string[] =>
  /^[\w.-]*$/.test(secret)
    ? [secret]
    : [
        inJson(inJson(secret)),
        inJson(secret).replace(/[^ -~]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`),
        inJson(secret),
        encodeURIComponent(secret.toWellFormed()),
        secret.replace(/['\\]/g, '\\$&'),
        secret,
      ];

function maskKnown(text: string, known: readonly string[]): string {
  const spellings = known.filter((secret) => secret.length >= SHORTEST_SECRET).flatMap(spellingsOf);
  return spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text);
}

function maskNamed(text: string, mayHide: (found: string) => boolean): string {
  let masked = '';
  let copiedTo = 0;
  for (const named of namedValues(text)) {
    const end = named.start + named.value.length;
    if (named.start < copiedTo || !isLiteralSecret(named, text.slice(end, end + 2)) || !mayHide(named.value)) continue;
    masked += text.slice(copiedTo, named.start) + MASK;
    copiedTo = end;
  }
  return masked + text.slice(copiedTo);
}

/**
 * Hides each known value, each secret among this process's variables, and whatever passes `mayHide` and has the form of
 * a credential or stands under a secret's name. Code and prose that only speak of secrets stay. Mask a text before you cut it.
 */
export function maskText(text: string, known: Iterable<string> = [], mayHide = (_found: string) => true): string {
  if (text.length < SHORTEST_SECRET) return text;
  let masked = maskKnown(text, [...known, ...secretsOfProcess()]);
  if (masked.includes('PRIVATE KEY-----'))
    masked = masked.replace(PRIVATE_KEY_BODY, MASK).replace(PRIVATE_KEY_BLOCK, maskKeyLines);
  masked = masked
    .replace(CREDENTIAL_FORMS, (found) => (mayHide(found) ? MASK : found))
    .replace(PASSWORD_AFTER_LEAD, (whole, lead, quote, found) => (mayHide(found) ? lead + quote + MASK : whole));
  return maskNamed(masked, mayHide);
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** Any value as JSON with `maskOutput` applied to each string: the form in which a report or a record leaves tare. */
export function maskedJsonText(value: object, indent?: number): string {
  // Most strings are keys, which come again and again.
  const harmless = new Set<string>();
  return stringifyJson(value, indent).replace(JSON_STRING, (literal) => {
    if (harmless.has(literal)) return literal;
    const text: string = JSON.parse(literal);
    const masked = maskOutput(text);
    if (masked !== text) return JSON.stringify(masked);
    harmless.add(literal);
    return literal;
  });
}

/** The values of the variables that are plainly secrets, longest first. */
export const secretsInVariables = (env: Readonly<Record<string, string | undefined>>): string[] =>
  Object.entries(env)
    .flatMap(([name, value = '']) => {
      const named = { name, sign: '=', value, start: 0, isQuoted: true, isSpaced: false };
      return isSecretName(name) && name !== 'PWD' && looksRandom(value) && isLiteralSecret(named, '') ? value : [];
    })
    .sort((a, b) => b.length - a.length);

let ownSecrets: string[] | undefined;

/** The secrets among this process's own variables. */
function secretsOfProcess(): string[] {
  ownSecrets ??= secretsInVariables(process.env);
  return ownSecrets;
}

/** What each report passes on its way out: to a terminal, a page or a table. */
export const maskOutput = (text: string): string => maskText(text);

function mapStrings(value: Json, change: (text: string) => string, hides: (key: string, item: Json) => boolean): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, hides));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item = null]) => [key, hides(key, item) ? MASK : mapStrings(item, change, hides)]),
  );
}

/** A copy with `maskText` applied to each string, and the values of secret-like keys hidden whole. */
export const maskJson = (value: Json, known: Iterable<string> = []): Json =>
  mapStrings(value, (text) => maskText(text, known), isSecretName);

/** A copy with only the known values hidden. All else stays, since its reader may need it, as with a token for a retry. */
export const maskKnownIn = (value: Json, known: readonly string[]): Json =>
  mapStrings(
    value,
    (text) => maskKnown(text, known),
    () => false,
  );

/** One word, with no sign by which a shell or a query would do more. */
export const isInertWord = (text: string): boolean => !/[\s;|&$`()<>'"\\]/.test(text);

/**
 * For a person who is asked to agree to what a text would run. Its writer chose both names and values, so only what can
 * carry no command is hidden: a single word that no file or table is named by.
 */
export const maskForConsent = (text: string, known: Iterable<string> = []): string =>
  maskText(text, known, (found) => isInertWord(found) && !/^[a-z]+(?:[-_/.][a-z\d]{1,12})+$/.test(found));

/** The same for the arguments of a call, where a single word under a secret's key is hidden too. */
export const maskForApproval = (value: Json, known: Iterable<string>): Json =>
  mapStrings(
    value,
    (text) => maskForConsent(text, known),
    (key, item) => isSecretName(key) && (typeof item === 'number' || (typeof item === 'string' && isInertWord(item))),
  );

/** The secrets to hide in a command that a person is asked to agree to. A variable's name, or a command, stays in view. */
export const shownSecrets = (words: readonly string[]): string[] =>
  secretsInWords(words)
    .filter((secret) => !/[${`;|]|&&/.test(secret))
    .sort((a, b) => b.length - a.length);
