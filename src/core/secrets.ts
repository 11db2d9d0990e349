// The one test for what is a secret: by its name, by its form, or because a config holds it.
import { isObject, type Json } from './json.ts';

export const MASK = '***';

const SECRET_WORD =
  /(?:^|_)(?:pass(?:word|wd|phrase|code)?|pwd|secrets?|credentials?|authorization|cookie|bearer|jwt|pat|otp|cvv|(?:api|access|account|private|secret|signing|license|encryption)_?keys?)(?:_|$)|(?:token|password|passwd|secret|apikey)$|(?:^|_)auth$/;
const PAGING_TOKEN = /(?:page|next|continuation|sync|progress|cursor|pagination)_?token$/;

/** Whether a key, header, flag or variable of this name usually holds a secret. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z\d])([A-Z])/g, '$1_$2').replace(/[^A-Za-z\d]+/g, '_');
  const lower = words.toLowerCase();
  return (SECRET_WORD.test(lower) && !PAGING_TOKEN.test(lower)) || /(?:^|_)KEY$|^--?key$/.test(name);
}

/** Each takes one word at most, and none of the signs that join commands. */
const CREDENTIAL_FORMS = new RegExp(
  [
    /\b(?:sk|pk|rk)[-_](?:ant-|proj-|live_|test_)?[\w-]{20,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|ntn_|hf_|AIza)[\w-]{16,}/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/,
    /\beyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}/,
    /(?<=\bBearer )[\w.~+/=-]{8,}/,
    /(?<=:\/\/[^\s:/@]{0,64}:)[^\s/@]{1,256}(?=@)/,
    /(?<=[?&][\w-]{0,24}(?:[Tt]oken|[Kk]ey|[Ss]ecret|[Pp]assword|sig)=)[^\s&"']+/,
  ]
    .map((form) => form.source)
    .join('|'),
  'g',
);

/** Only lines of base64 are a key's body, so the marker hides nothing else that follows it. */
const PRIVATE_KEY_BODY =
  /(?<=PRIVATE KEY-----(?:\s|\\[nr]){0,8})(?:[A-Za-z\d+/=]{32,}(?:\s|\\[nr]){0,8})+(?:[A-Za-z\d+/=]{1,31}(?:\s|\\[nr]){0,8}(?=-----END))?|(?<=PRIVATE KEY-----\s{0,8})[A-Za-z\d+/=]{1,31}(?=\s{0,8}-----END)/g;

const NAMED = /(?<![\w-])([\w-]{1,64})(\\?["']?\s{0,8}[:=]\s{0,8}(?:(?:Bearer|Basic) )?|\s{1,8}(?!-))/g;
const VALUE = /\\"([^"\\]{1,512})\\"|"((?:[^"\\]|\\.){1,512})"|'([^']{1,512})'|`([^`]{1,512})`|([^\s"'`;,&}]{1,512})/y;

/** What a text gives under a secret's name: after a flag, in JSON or a program, or in a connection string. */
export function namedSecrets(text: string): { value: string; end: number; isLiteral: boolean }[] {
  return [...text.matchAll(NAMED)].flatMap(({ 0: lead, 1: name = '', 2: gap = '', index }) => {
    if ((gap.trim() === '' && !name.startsWith('-')) || !isSecretName(name)) return [];
    VALUE.lastIndex = index + lead.length;
    const [whole = '', ...forms] = VALUE.exec(text) ?? [];
    const value = forms.find((form) => form !== undefined);
    if (value === undefined) return [];
    const quote = (whole.length - value.length) / 2;
    // In a program, a bare word after `name: ` or `name = ` is a variable.
    const isLiteral = quote > 0 || gap === '=' || gap.trim() === '';
    return { value, end: index + lead.length + whole.length - quote, isLiteral };
  });
}

/** The secrets in a command's words or a table's values. A word after a flag is one value, whatever it holds. */
export function secretsInWords(words: readonly string[]): string[] {
  return words.flatMap((word, i) => {
    const [, name = '', value] = /^([\w-]+)(?:(?:=|: *)(?:(?:Bearer|Basic) )?(.+))?$/s.exec(word) ?? [];
    const whole = isSecretName(name) ? (value ?? (word.startsWith('-') ? words[i + 1] : undefined)) : undefined;
    const password = URL.canParse(word) ? new URL(word).password : '';
    return [whole ?? '', password, ...namedSecrets(word).map((named) => named.value)].filter(Boolean);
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

/** Hides each known value, and whatever has the form of a credential and passes `mayHide`. */
export function maskText(text: string, known: Iterable<string> = [], mayHide = (_found: string) => true): string {
  if (text.length < SHORTEST_SECRET) return text;
  let masked = text;
  for (const secret of known) {
    for (const spelling of secret.length < SHORTEST_SECRET ? [] : spellingsOf(secret))
      masked = masked.replaceAll(spelling, MASK);
  }
  if (masked.includes('PRIVATE KEY-----')) masked = masked.replace(PRIVATE_KEY_BODY, MASK);
  return masked.replace(CREDENTIAL_FORMS, (found) => (mayHide(found) ? MASK : found));
}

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

/** One word, with no sign by which a shell or a query would do more. */
export const isInertWord = (text: string): boolean => !/[\s;|&$`()<>'"\\]/.test(text);

/**
 * For the person who approves a call. The caller wrote both names and values, so only what can carry no command is
 * hidden: a single word under a secret's name, or a credential with a random run, which no file or table is named by.
 */
export const maskForApproval = (value: Json, known: Iterable<string>): Json =>
  mapStrings(
    value,
    (text) => maskText(text, known, (found) => isInertWord(found) && !/^[a-z]+(?:[-_/.][a-z\d]{1,12})+$/.test(found)),
    (key, item) => isSecretName(key) && (typeof item === 'number' || (typeof item === 'string' && isInertWord(item))),
  );

/** The secrets to hide in a command that a person is asked to agree to. A variable's name, or a command, stays in view. */
export const shownSecrets = (words: readonly string[]): string[] =>
  secretsInWords(words)
    .filter((secret) => !/[${`;|]|&&/.test(secret))
    .sort((a, b) => b.length - a.length);
