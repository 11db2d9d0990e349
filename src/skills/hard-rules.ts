import { withoutCodeSpans } from './links.ts';

/** A line that forbids something, demands something with emphasis, or says what to do on an error. */
export interface HardRule {
  offset: number;
  /** The sentence that states it, as it is written; the whole line where it takes several. */
  text: string;
  kind: 'prohibition' | 'demand' | 'error-rule';
}

const SENTENCE_START = /(?:^[^\p{L}]{0,12}|(?:[.!:;—–]| -) [^\p{L}]{0,4})/u.source;

const PROHIBITIONS = [
  /\b(?:NEVER|MUST NOT|DO NOT|DON['’]T|FORBIDDEN|PROHIBITED)\b/,
  /\b(?:must (?:not|never)|mustn['’]t|shall not|should never|under no circumstances?|(?:is|are) (?:strictly )?(?:forbidden|prohibited))\b/i,
  new RegExp(
    `${SENTENCE_START}(?:never|do not|don['’]t)\\b(?! (?:worry|forget|hesitate|be afraid|know|have|mind))`,
    'iu',
  ),
  /禁止|严禁|嚴禁|不得(?!不)|不准(?![确確备備])|不许|不許|切勿|请勿|請勿|[绝絕](?:对|對)?不[能要可允]?|永远不|永遠不|千万[不别]|不允许|不允許/,
  /(?:^[^\p{L}]{0,12}|[。！；：，][^\p{L}]{0,4})(?:不要|不可以)/u,
];

const ERROR_RULES = [
  /\b(?:if|when|on|upon)\b.{0,80}\b(?:fails?|failed|failures?|errors?|times? out|timeout)\b.{0,80}\b(?:stop|abort|halt|roll ?back|escalate|(?:ask|tell|inform|report (?:it )?to) the user)\b/i,
  /(?:失败|失敗|报错|報錯|出错|出錯|错误|錯誤|异常|異常|超时).{0,30}(?:停止|停下|中止|终止|終止|回滚|回滾|告知用户|告诉用户|询问用户)/,
];

const DEMANDS = [
  /\b(?:MUST|ALWAYS|MANDATORY|CRITICAL|IMPORTANT)\b/,
  /\b(?:you (?:must|always)|must always)\b|\*\*(?:always|must|critical|important|mandatory)\b/i,
  new RegExp(`${SENTENCE_START}Always\\b`, 'u'),
  /必[须須]|[务務]必|一律|一定要|[强強]制[执執任要]|只有.{2,40}才(?:可以|能|允[许許]|算)/,
];

const SENTENCE = /(?:[^.!?。！？]|[.!?](?=\S))+[.!?。！？]?/g;

function kindOf(words: string): HardRule['kind'] | undefined {
  const matches = (forms: RegExp[]) => forms.some((form) => form.test(words.trim()));
  if (matches(PROHIBITIONS)) return 'prohibition';
  if (matches(ERROR_RULES)) return 'error-rule';
  return matches(DEMANDS) ? 'demand' : undefined;
}

/** The hard rules of a text whose code blocks are blank, in English and Chinese. */
export function findHardRules(prose: string): HardRule[] {
  return [...withoutCodeSpans(prose).matchAll(/^.+$/gm)].flatMap(({ 0: line, index: offset }): HardRule | [] => {
    const kind = kindOf(line);
    if (!kind) return [];
    const sentence = [...line.matchAll(SENTENCE)].find(([words]) => kindOf(words) === kind);
    const start = offset + (sentence?.index ?? 0);
    return { offset, text: prose.slice(start, start + (sentence?.[0] ?? line).length).trim(), kind };
  });
}

/** A heading names rules, forbids or demands something, claims importance, or carries a warning sign. */
const RULE_HEADINGS = [
  /\b(?:rules?|laws?|principles?|constraints?|guardrails?|safety|prohibitions?|non-negotiables?|red (?:lines?|flags)|invariants|boundaries)\b/i,
  /[规規][则則]|原[则則]|[铁鐵纪紀]律|[红紅底][线線]|[约約]束|守[则則]|准则|準則|禁|安全/,
  /\b(?:never|always|must|forbidden|mandatory|do not|don['’]?ts?|not to)\b/i,
  /不[要得准许許]|不可[以违違]|[绝絕][对對]?不|勿|必[须須]|[务務]必/,
  /\b(?:critical|crucial|warnings?|caution)\b|\b(?:most |very )?important\b(?! (?:files?|links?|paths?))/i,
  /重要|警告|注意|[须須]知/,
  /[⚠🚨⛔🚫❗‼]/u,
];

/** Whether a heading announces principles or hard rules, whatever words stand under it. */
export const isRuleHeading = (title: string): boolean => RULE_HEADINGS.some((form) => form.test(title));
