import type { SkillDocument } from '../../../skills/document.ts';
import { findHardRules } from '../../../skills/hard-rules.ts';
import { quote } from '../../../skills/split/notes.ts';
import type { LintRule } from '../rules.ts';
import type { SkillNote } from './rules.ts';

/** A check that prose asks a model to make, and that code would make every time. All of `signs` must match a line. */
interface Hint {
  rule: LintRule;
  what: string;
  signs: RegExp[];
  /** It names a kind of rule and writes none out, since no pattern can tell what a sentence means. */
  fix: string;
}

const LIMIT_WORDS =
  /\b(?:at (?:most|least)|maximum(?: of| is)?|over|above|exceed(?:s|ing)?|(?:more|greater|larger|higher|less|fewer) than|under|below)|\s[<>]=?|[≤≥]|最多|至少|超过|[大高低小少]于/;

/** A number with the words that make it a limit: "over $500", "100 元以上". */
const THRESHOLD = new RegExp(
  `(?:${LIMIT_WORDS.source})\\s*[$€£¥￥]?\\d|\\d ?(?:k\\b|[千万亿])?\\s*[元次个条]?以[上下内]`,
  'i',
);

const HINTS: Hint[] = [
  {
    rule: 'prose-threshold',
    what: 'A threshold',
    signs: [
      THRESHOLD,
      /\b(?:approval|(?:be|get it) approved|confirm(?:ation)? (?:with|from|first)|(?:needs?|requires?|for) confirmation|refuse|reject|deny|abort|escalate|stop|never|must|do not|don['’]t|not allowed|ask (?:the |a )?(?:user|manager|human))\b|拒绝|审批|批准|确认|禁止|不得|不能|必须|停止|转人工/i,
    ],
    fix: 'Where a tool takes this number as an argument, a `require` or `ask` rule in tare.yaml can hold it.',
  },
  {
    rule: 'prose-duplicate-check',
    what: 'A check for duplicates',
    signs: [
      /\balready (?:been )?(?:exists?|processed|created|submitted|refunded|filed|posted|issued|charged|recorded|handled|sent|paid)\b|\bduplicates\b|\ba duplicate\b|\btwice\b|\bmore than once\b|\bonly once\b|重复|已存在|已经?(?:处理|退款|发送|提交|创建)|两次/i,
      /\b(?:check|verify|make sure|ensure|confirm) (?:that|if|whether|for|it|the|no|there)\b|\b(?:never|do not|don['’]t|must not) (?:\w+ ){1,5}(?:twice|more than once|duplicates)|(?:检查|确认|查询|核对).{0,20}(?:是否|没有|未)|(?:禁止|不得|不要|避免|防止)重复[提退发创处下执调]/i,
    ],
    fix: 'Where a tool makes this write, a `once` rule in tare.yaml can hold it.',
  },
  {
    rule: 'prose-format-check',
    what: 'A check of format',
    signs: [
      /\b(?:must|make sure|ensure|verify|validate|check that)\b|必须|校验|确保|检查/i,
      /\b(?:match(?:es)?|follows?|in|has|have) (?:the |this )?(?:\S+ )?format\b(?! with)|\bmatch(?:es)? (?:the (?:pattern|regex)|`?\^)|\b(?:is|be|are) (?:a )?valid (?:JSON|YAML|e-?mail|URL|UUID|date)|YYYY-MM-DD|ISO[ -]?8601|\b\d+[ -]digits?\b|格式[为是必正]|\d+ ?位数字|匹配正则/i,
    ],
    fix: 'Check it in a script. Where a tool takes this value, a `require` rule or a `before` command in tare.yaml can hold it.',
  },
];

/** A longer line is a paragraph, in which the signs may belong to different sentences. */
const SENTENCE = /(?:[^\r\n.。！!?？]|[.!?](?=\S))+/g;

export function* proseHints({ prose, lineOf }: Pick<SkillDocument, 'prose' | 'lineOf'>): Iterable<SkillNote> {
  const noted = new Set<string>();
  for (const { 0: sentence, index } of prose.matchAll(SENTENCE)) {
    if (sentence.length > 500 || /^\s*[#|]/.test(sentence)) continue;
    for (const { rule, what, fix } of HINTS.filter(({ signs }) => signs.every((sign) => sign.test(sentence)))) {
      const line = lineOf(index);
      if (!noted.has(`${rule} ${line}`))
        yield { rule, line, message: `${what} is left to the model: ${quote(sentence)}`, fix };
      noted.add(`${rule} ${line}`);
    }
  }
}

/** Only what is named right after the forbidding word is forbidden: "Never use npm; run `pnpm i`" allows the latter. */
const FORBIDDEN =
  /(?:\b(?:never|do not|don['’]t|must not)|禁止|严禁|不要|不得)[\s*]*(?:run|use|edit|modify|change|touch|运行|执行|使用|修改|编辑)?[\s*]*(`[^`]+`)(?!.*\b(?:unless|without|except|before|until|when|if)\b)/i;

function hookFor(sentence: string): string {
  const [, prohibition = ''] = FORBIDDEN.exec(sentence) ?? [];
  const [, command] = /`([a-z][\w.-]* [^`'"\\]{1,60})`/.exec(prohibition) ?? [];
  const [, file] = /`([\w.-]*[/.][\w./-]*)`/.exec(prohibition) ?? [];
  const rule = command
    ? `host.Bash: { require: '!args.command.contains("${command}")' }`
    : file && `host.Edit: { require: '!args.file_path.contains("${file}")' }`;
  return `\`tare hook\` can refuse it on every call, with ${rule ? `\`${rule}\`` : 'a `require:` rule for the tool'} under \`tools\` in tare.yaml.`;
}

export const prohibitionHints = ({ prose, lineOf }: SkillDocument): SkillNote[] =>
  findHardRules(prose)
    .filter(({ kind, offset }) => kind === 'prohibition' && prose[offset] !== '#')
    .map(({ offset, text }) => ({
      rule: 'memory-prohibition',
      line: lineOf(offset),
      message: `A prohibition is left to the model: ${quote(text)}`,
      fix: hookFor(text),
    }));
