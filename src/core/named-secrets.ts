// Secrets that a text gives under a name: `DB_PASSWORD=…`, `--api-key …`, `"token": "…"`. Every scan is linear.

const SECRET_WORD =
  /(?:^|_)(?:pass(?:word|wd|phrase|code)?|pwd|secrets?|credentials?|authorization|cookie|bearer|jwt|pat|otp|cvv|(?:api|access|account|private|secret|signing|license|encryption)_?keys?)(?:_|$)|(?:token|password|passwd|secret|apikey|storepass|keypass)$|(?:^|_)auth$|_pw$/;
const PAGING_TOKEN = /(?:page|next|continuation|sync|progress|cursor|pagination)_?token$/;

const snakeCase = (name: string) =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z\d]+/g, '_')
    .toLowerCase();

/** Whether a key, header, flag or variable of this name usually holds a secret. */
export function isSecretName(name: string): boolean {
  const words = snakeCase(name);
  return (SECRET_WORD.test(words) && !PAGING_TOKEN.test(words)) || /(?:^|_)KEY$|[A-Z\d]_SK$|^--?key$/.test(name);
}

/** A name from its telling word on, and what parts it from its value. Its start is read backwards, which is far quicker. */
const NAME_AND_GAP =
  /(?:pass|pw|secret|credential|auth|cookie|bearer|jwt|pat|otp|cvv|key|token|_sk\b)[\w-]{0,40}(?![\w-])(?<=(?<name>[\w-]{1,80}))(?<gap>(?<field>(?:\\{0,3}["'])?(?:,\s{0,32}|\s{1,32})(?:\\{0,3}["'])?(?:(?:parameter)?value(?:\\{0,3}["'])? ?[:=] ?|--value[ =]))|(?:\\{0,3}["'])?(?:\]|\*\*|`)?[ \t]{0,16}(?::=|=>|:\*\*(?= )|:\r?\n|:(?: ?(?:string|str) ?=)?|=)[ \t]{0,16}|\\?["'],\s{0,32}(?=\\?["'])|>|(?:\*\*|`)?[ \t]{0,64}\|[ \t]{0,64}|(?<=--[\w-]{1,80})\r?\n[ \t]{0,32}(?:- )?(?!-)|(?:[ \t]{1,8}(?:is|was):?)?[ \t]{1,8}(?:\\\r?\n[ \t]{0,16})?(?!-))/gi;
const QUOTED_VALUE = /(\\{1,3}")([^"\\\n]{1,4096})\1|(["'`])((?:(?!\3)[^\\\n]|\\.){1,4096})\3/y;
/** One word. It ends where a shell, a query, a list or a sentence goes on. Its quote may never close, in a text that was cut. */
const BARE_VALUE =
  /(["']?)((?:(?!&&|[,&][\w.-]{1,64}[=:]|\\+[nr"']|<\/)[^\s"'`;|\u3000-\u9FFF\uFF00-\uFFEF]){1,4096})(?<![,.:&)}\]])/y;
/** What stands before the secret in a header. */
export const SCHEME = /^(?:Bearer|Basic|token) /i;

export interface NamedValue {
  name: string;
  /** What stands between the name and the value, without blanks or quotes: `=`, `:`, `is`, or nothing. */
  sign: string;
  value: string;
  start: number;
  isQuoted: boolean;
  /** Whether blanks stand around the sign, as they do in a program, a settings file or a sentence. */
  isSpaced: boolean;
}

function valueAt(text: string, at: number): Pick<NamedValue, 'value' | 'start' | 'isQuoted'> | undefined {
  QUOTED_VALUE.lastIndex = at;
  const quoted = QUOTED_VALUE.exec(text);
  if (quoted) {
    const [, escapedQuote = '"', escapedValue, , plainValue = ''] = quoted;
    const whole = escapedValue ?? plainValue;
    const value = whole.replace(SCHEME, '');
    return { value, start: at + escapedQuote.length + whole.length - value.length, isQuoted: true };
  }
  BARE_VALUE.lastIndex = at + (SCHEME.exec(text.slice(at, at + 7))?.[0].length ?? 0);
  const word = BARE_VALUE.exec(text);
  if (!word) return undefined;
  const [, quote = '', value = ''] = word;
  return { value, start: word.index + quote.length, isQuoted: false };
}

/** Where only a blank, a table's bar or a line's end follows the name, as in `ENV API_TOKEN …`, the value itself must tell. */
const looksLikeKey = (word: string) =>
  /^[\w+/=!@#%^&*~-]{8,}$/.test(word) &&
  /\d[A-Za-z]/.test(word) &&
  (word.length >= 20 ? !/^[a-z]+[-_/]/.test(word) : /[a-z]/.test(word) && /[A-Z]/.test(word));

const TYPE_NAME =
  /^(?:(?:u?int|float|n?(?:var)?char|(?:var)?binary|sha|base|utf|oauth|uuid|argon|pbkdf|aes|rsa|[her]s|ed)[-v]?\d+(?:-[a-z]+)?|\d+-?(?:bit|byte|char)s?)$/i;

/** In a row of a table, one word with a digit may be a password, unless it names a type. */
const isPasswordInRow = (before: string, word: string, after: string) =>
  /\|[ \t*`]*$/.test(before) &&
  /^[ \t*`]*\|/.test(after) &&
  /^(?=.*\d)(?=.*[A-Za-z])[^()]{6,}$/.test(word) &&
  !TYPE_NAME.test(word);

/** The line below a table's header, in Markdown or from a database's shell. */
const isRule = (line: string) => line.includes('-') && !/[^\s|:+-]/.test(line);
const bare = (cell: string) =>
  cell
    .trim()
    .replace(/^[*`]{1,4}|[*`]{1,4}$/g, '')
    .trim();

const OF_PASSWORDS = /(?:passwords?|passwd|pwd)(?: ?\(.*\))?$/i;
/** Such a column says something about passwords, so a plain word in it is none. */
const ABOUT_PASSWORDS = /^(?:has|is|no|needs?|requires?|uses?|reset|change|forgot|with|without)[ _-]?p/i;
/** One word that is no date, and no sentence in a script that has no blanks. */
const CELL_WORD = /^(?!\d{4}-\d\d-\d\d$)[^\s\u3000-\u9FFF]{6,256}$/;

function isSecretInColumn(header: string, word: string): boolean {
  if (!CELL_WORD.test(word) || TYPE_NAME.test(word)) return false;
  if (OF_PASSWORDS.test(header)) return !ABOUT_PASSWORDS.test(header) || looksRandom(word);
  return looksLikeKey(word) && isSecretName(header);
}

/** The single words in a table's columns of passwords, and those that look like keys under other secrets' names. */
function valuesInColumns(text: string): NamedValue[] {
  const found: NamedValue[] = [];
  let [above, headers, start]: [string, string[] | undefined, number] = ['', undefined, 0];
  for (const line of text.includes('|') ? text.split('\n') : []) {
    const cells = isRule(line) ? [] : line.split('|');
    if (cells.length === 1) headers = undefined;
    if (cells.length === 0 && above.includes('|')) headers ??= above.split('|').map((cell) => bare(cell).slice(0, 80));
    let at = start;
    for (const [column, cell] of headers ? cells.entries() : []) {
      const value = bare(cell);
      if (isSecretInColumn(headers?.[column] ?? '', value))
        found.push({
          name: 'password',
          sign: '=',
          value,
          start: at + cell.indexOf(value),
          isQuoted: true,
          isSpaced: true,
        });
      at += cell.length + 1;
    }
    [above, start] = [line, start + line.length + 1];
  }
  return found;
}

/** Whatever a text gives under a secret's name, in order: after a flag, in JSON, a program, a connection string or a table. */
export function namedValues(text: string): NamedValue[] {
  const found = valuesInColumns(text);
  NAME_AND_GAP.lastIndex = 0;
  for (let match = NAME_AND_GAP.exec(text); match; match = NAME_AND_GAP.exec(text)) {
    const { name = '', gap = '', field } = match.groups ?? {};
    // The name may be one field and the value the next, as in a pod's `env`.
    const sign = field ? '=' : gap.replace(/[\s"'\\\],*`|-]/g, '');
    const before = text.slice(Math.max(0, match.index - 80), NAME_AND_GAP.lastIndex - gap.length - name.length);
    if (sign === '>' && !before.endsWith('<')) continue;
    if (!isSecretName(name) && !(name === 'key' && /(?:api|access|secret|license) $/i.test(before))) continue;
    const given = valueAt(text, NAME_AND_GAP.lastIndex);
    const isLoose = !field && !name.startsWith('-') && (sign === '' || gap.includes('\n'));
    const isSqlPassword = name === 'PASSWORD' && gap === ' ' && given?.isQuoted;
    if (!given) continue;
    const end = given.start + given.value.length;
    const isInRow = gap.includes('|') && isPasswordInRow(before, given.value, text.slice(end, end + 80));
    if (isLoose && !isSqlPassword && !isInRow && !looksLikeKey(given.value)) continue;
    // The line below a flag may be its value in a list, or its description.
    if (!field && /^\r?\n/.test(gap) && !gap.endsWith('- ') && !looksRandom(given.value)) continue;
    found.push({ name, sign, isSpaced: /\s/.test(gap), ...given });
    if (!given.isQuoted) NAME_AND_GAP.lastIndex = end;
  }
  return found.sort((a, b) => a.start - b.start);
}

/** A name for something about a secret, such as where it lies. */
const ABOUT_A_SECRET =
  /_(?:file|path|dir|name|id|ur[il]|endpoint|host|type|kind|len(?:gth)?|size|count|rate|ttl|timeout|env|var|header|field|label|prefix|pattern|regex|helper|store|mode|policy|stdin|error|message|prompt)s?$|(?:^|_)(?:no|is|has|use|public)_/;
/** Under such a name even a plain word or a short number is a secret. */
const PASSWORD_NAME = /(?:pass(?:word|wd|phrase|code)|._pass|._pwd?|otp|cvv)$/;
/** Under these, only a value that looks like one is: `SORT_KEY`, a tokenizer's `token`, a test's `pass`. */
const VAGUE_NAME =
  /^(?:pass|pat|token|auth|cookie|bearer|credentials?|secrets)$|(?<!api_?|access_|secret_|private_)key$|_sk$/;
/** A variable, a placeholder, a path, a pattern or an operator. */
const REFERENCE =
  /^(?:\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d)(?![\w$])|\$[{(]|%\w+%|%[sqv]\b|[{<[(=>]|\/\^|\*{3}|…|\.{3}|(?:~|\.{0,2})\/[a-z._]+(?:[/-]|$)|[A-Z]:\\|https?:\/\/)/;
/** Words of programs and of sentences, which follow a secret's name and are none. */
const KEYWORD =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|str|string|number|bool(?:ean)?|bytes|text|any|unknown|object|(?:u?int|float)\d*(?:array)?|optional|required|await|new|include|omit|same-origin|inherit|read|write|options?|arguments?|parameters?|instead|without|should|cannot|requires|invalid|missing|expired)[?!]?$/i;
/** A call, an index, a type's arguments, or a member of something. */
const EXPRESSION =
  /^[&*!]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*[([<]|^[&*!]?[A-Za-z_$]+\d?(?:(?:\??\.|::|->)[A-Za-z_$]+\d{0,3})+!?$/;

/** Several words with a sign that joins commands are code, which quotes after a secret's name must not hide. */
const isCode = (text: string) => /\s/.test(text) && /[;|&`]|\$\(|\*\/|--|^\s|\s$/.test(text);

/** One word as no language or sentence has it: letters with digits or signs among them, or a long run of both cases. */
export function looksRandom(word: string): boolean {
  if (word.length < 6 || /\s/.test(word) || !/[A-Za-z]/.test(word)) return false;
  const caseChanges = word.match(/[a-z][A-Z]/g)?.length ?? 0;
  return /\d|\w[!@#$%^&*+]+\w/.test(word) || (word.length >= 16 && caseChanges > word.length / 6);
}

/** Whether a named value is the secret itself, and not code, prose or a reference to one. `next` is the text after it. */
export function isLiteralSecret({ name, sign, value, isQuoted, isSpaced }: NamedValue, next: string): boolean {
  const words = snakeCase(name).replace(/^_/, '');
  // `--- PASS: TestSha256` is a test's result.
  if ((name === 'PASS' && sign === ':') || !/[\p{L}\d]/u.test(value)) return false;
  if (ABOUT_A_SECRET.test(words) || REFERENCE.test(value) || KEYWORD.test(value) || isCode(value)) return false;
  const isPassword = PASSWORD_NAME.test(words);
  const isVariable = /^[A-Z][A-Z\d_]*$/.test(name) || name.startsWith('-');
  const isCommandLine = isVariable && sign === '=' && !isSpaced;
  if (!isQuoted && EXPRESSION.test(value) && !(isCommandLine && looksRandom(value))) return false;
  // `jwt:ann42` and `secrets:rotate-v2` are names with a prefix.
  if (sign === ':' && !isSpaced && !isQuoted && !isPassword && !/api_?key|_token$|^authorization$/.test(words))
    return false;
  if (looksRandom(value)) return true;
  if (isQuoted && /^\S{8,}$/.test(value) && /^(?:token|pass|bearer)$/.test(words)) return true;
  if (/^(?:is|was)/i.test(sign) || (VAGUE_NAME.test(words) && !/^TOKEN$|^--token$/.test(name))) return false;
  if (/^\d+$/.test(value)) return isPassword ? value.length > 2 : value.length > 7;
  if (/^[A-Z_]+$/.test(value) && isSecretName(value)) return false;
  if (isQuoted) return isPassword || isCommandLine || name.startsWith('--') || !/\s/.test(value);
  if (isCommandLine || sign === '>') return true;
  // After a flag, a short word is the sentence that goes on.
  if (sign === '') return value.length > 5;
  // In a program a bare word is a variable, and more follows it on its line.
  if (!isSpaced) return sign === '=' && !/^[,)]/.test(next) && !isSecretName(value);
  return (isPassword || isVariable) && /^[a-z]{6,}$/.test(value) && /^\r?(?:\n|$)/.test(next) && !isSecretName(value);
}
