import type { Piece } from './pieces.ts';

/** When a model should read a part, in each language that pointers are written in. */
export interface Occasion {
  en: string;
  zh: string;
}

const AT_START: Occasion = { en: 'before you start', zh: '开始任务前' };
const BEFORE_WORK: Occasion = { en: 'before you do the work', zh: '动手前' };
const ON_THE_WAY: Occasion = { en: 'when you reach this point', zh: '进行到这里时' };
const IF_RELEVANT: Occasion = { en: 'as soon as this applies to your task', zh: '任务涉及这方面时' };
const IN_THAT_CASE: Occasion = { en: 'in that case', zh: '遇到这种情况时' };
const FOR_SOURCES: Occasion = { en: 'to find further files and sources', zh: '查找更多资料时' };

/** When to read a section, by what its heading says. The first that matches wins. */
const BY_HEADING: [RegExp, Occasion][] = [
  [
    /\b(?:read (?:this )?first|start here|before (?:you )?(?:start|begin)\w*)\b|^\W*how to use\b|必读|开始前/i,
    AT_START,
  ],
  [/^when to use|^何时使用|适用场景/i, { en: 'if unsure that this skill applies', zh: '不确定本技能是否适用时' }],
  [/^(?:when|if|without|option|alternative|fallback)\b|^(?:当|如果|若)/i, IN_THAT_CASE],
  [/\(optional\)|^\W*(?:optional|advanced|bonus)\b|可选|进阶/i, { en: 'if the task needs it', zh: '任务需要时' }],
  [
    /troubleshoot\w*|\b(?:common|known) (?:issues|problems|errors)|\bfaq\b|error (?:handling|recovery)|故障|排错|常见问题|[错錯]?[错誤误]处理|异常处理/i,
    { en: 'when something fails', zh: '出错或卡住时' },
  ],
  [
    /\b(?:examples?|samples?|use cases?|scenarios?|case stud(?:y|ies))\b|示例|例子|案例|范例/i,
    { en: 'when you need an example', zh: '需要示例时' },
  ],
  [
    /\b(?:output|reports?|reporting)\b.*\b(?:format|template|structure)|^\W*(?:\w+ )?(?:outputs?|deliverables?)\W*$|^\W*output\b|输出|(?:报告|文档)(?:模板|格式|结构)/i,
    { en: 'before you write the output', zh: '撰写输出前' },
  ],
  [
    /\b(?:pitfalls?|gotchas?|mistakes|anti-?patterns?|best practices|guidelines|conventions?|style|throughout|tips|quick reference|security|essential|(?<=\w )requirements)\b|^[^\p{L}]*(?:notes|language|tone|备注|语言|语气)$|陷阱|避坑|常见错误|误区|反模式|最佳实践|风格|规范|边界|全程/iu,
    BEFORE_WORK,
  ],
  [
    /\bchecklist\b|\bbefore (?:finaliz|finish|deliver|submitt)ing\b|^\W*(?:final )?(?:verification|verifying|validation|review|quality \w+|(?:success|completion|exit) criteria|definition of done|next steps?)\W*$|清单|自[检查]|质检|验收|完成(?:标准|条件)|^.{0,4}收尾$/i,
    { en: 'before you finish', zh: '交付前' },
  ],
  [/\b(?:install\w*|dependencies)\b|安装|依赖/i, { en: 'before first use', zh: '首次使用前' }],
  [
    /^\W*(?:set ?up|requirements|usage|instructions|(?:required )?inputs?|how (?:it|this skill) works)\W*$|\b(?:prerequisites?|overview|introduction|quick ?start|getting started|core concepts|decision|questions)\b|快速开始|核心概念|概述|简介|用法|前置|准备/i,
    AT_START,
  ],
  [
    /^[^\p{L}]*(?:(?:additional|further|related|external|bundled|skill|other|official) )?(?:references?|resources|reading|documentation)(?: files)?$|see also|参考资料|参考文|(?:^|相关|更多|参考)资源$/iu,
    FOR_SOURCES,
  ],
  [/^\W*(?:pass|round|gate|checkpoint|task|part) \d|^第.{1,3}[轮遍关]/i, ON_THE_WAY],
];

/** Words of a heading that add nothing to the one that tells its occasion. */
const FILLERS =
  /\b(?:and|the|common|some|more|key|basic|general|final|additional|other|usage|code|complete|full|guide|notes)\b|常见|使用|完整|说明|指南|格式|要求|[与和及的]|[^\p{L}]/giu;

/** One word of a longer heading proves little: "Sample size" holds no example, and "Dependency graph" installs nothing. */
function isGuess(heading: string, found: string): boolean {
  const isOneWord = /^\P{L}*(?:[\w-]+|\p{Script=Han}{1,2})$/u.test(found);
  const rest = BY_HEADING.reduce((words, [known]) => words.replace(known, ''), heading.replace(found, ''));
  return isOneWord && rest.replace(FILLERS, '') !== '';
}

/** What a heading says of when to read it. With `guesses`, also what one of its words suggests. */
function toldBy(heading: string, guesses: boolean): Occasion | undefined {
  return BY_HEADING.find(([words, occasion]) => {
    const [found] = words.exec(heading) ?? [];
    return found !== undefined && (guesses || occasion === IN_THAT_CASE || !isGuess(heading, found));
  })?.[1];
}

function untold({ above, place, isPreamble }: Piece, guesses: boolean): Occasion {
  const inherited = above.map((heading) => toldBy(heading, guesses)).find((told) => told && told !== FOR_SOURCES);
  if (inherited) return inherited;
  if (place === 'among-steps') return ON_THE_WAY;
  return place === 'before-steps' || (isPreamble && above.length === 0) ? AT_START : IF_RELEVANT;
}

/**
 * The occasions to read a piece on, of which a row of sections may have several. In doubt it says to read early: a
 * needless read costs tokens, and a missed one the task.
 */
export function occasionsOf(piece: Piece, guesses = false): Occasion[] {
  if (piece.step) return [{ en: 'when you reach this step', zh: '进行到这一步时' }];
  if (piece.holdsSteps || piece.underRuleHeading) return [AT_START];
  if (piece.isPassage && piece.isPreamble) return [AT_START];
  if (piece.place === 'on-the-way') return [ON_THE_WAY];
  const all = piece.titles.map((title) => {
    const told = toldBy(title, guesses);
    // A table of the skill's own files says when to read them, so it cannot wait until the model looks for one.
    return told === FOR_SOURCES && piece.isPreamble ? AT_START : (told ?? untold(piece, guesses));
  });
  const first = [AT_START, BEFORE_WORK].find((occasion) => all.includes(occasion));
  if (first) return [first];
  return piece.isPassage ? [{ en: 'as part of this section', zh: '用到本节时' }] : [...new Set(all)];
}

const POINTER = /^.*?\]\((references\/[^)#]+).*<!--tare:\d+-->/gm;

/** The files that a skeleton's pointers tell a model to read before the work, so that every task pays for them. */
export const firstReadsOf = (skeleton: string): string[] =>
  [...skeleton.matchAll(POINTER)].flatMap(([pointer, file = '']) =>
    [AT_START, BEFORE_WORK].some(({ en, zh }) => pointer.includes(en) || pointer.includes(zh)) ? file : [],
  );

/** Whether every task may read it, so that moving it would save nothing and cost a read. A guess is reason enough to keep it. */
export const isReadFirst = (piece: Piece): boolean =>
  occasionsOf(piece, true).some((occasion) => occasion === AT_START || occasion === BEFORE_WORK);
