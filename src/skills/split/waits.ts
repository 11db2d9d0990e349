// Where a skill's work stops for a person, in English or Chinese. A wait that is missed lets a flow go past the person,
// and one too many costs its author a deleted line. So words count in any order, and a wait that depends on the case is a wait.

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'i');

/** Words that need no person beside them. */
const ASKS = anyOf(
  '(?<!\\b(?:users?|they|who) (?:\\w+ )?)\\bask(?:ing)?\\b',
  'ask_?user|request_user_input|\\b(?:approval|sign-?off|go-?ahead|consent|clarifying|interview)\\b',
  '\\b(?:once|if|when|until|after|unless) (?:approved|confirmed|agreed)\\b',
  '\\b(?:for|get|explicit|without|after|requires?|needs?) (?:\\w+ )?confirmation\\b',
  '\\b(?:wait|pause|stop)\\w* (?:\\w+ ){0,2}for (?:\\w+ ){0,2}(?:answers?|reply|response|input|feedback|review|decision|choice|permission)\\b',
  '^\\W*(?:step|phase|stage)[^:]{1,8}: confirm',
  '\\b(?:requires?|needs?|collect|gather) (?:user|human) input\\b|\\bpresent (?:\\w+ ){0,3}(?:options|choices)\\b',
  '\\bconfirm (?:with|before)\\b|\\boffer (?:to|\\w+ (?:options|choices))\\b',
  // Work that only a person can do.
  '\\bmanually (?:first|before)\\b|^[\\W\\d]*(?:click|go to <?https://)|[请請需]要?手[动動]',
  // A question that the skill spells out.
  '\\b(?:would|do|are|can|could) you\\b.{0,200}\\?|\\b(?:shall|should) (?:I|we)\\b.{0,200}\\?|\\b(?:proceed|continue)\\?|\\by(?:es)?/no?[\\])]|\\[y\\]',
  '(?<![访訪疑顾顧学學])[问問](?![题題答卷号號句])|请示|請示|征求|征得|徵求|徵得|批准|审批|審批|[请請](?:确认|確認|选择|選擇|提供)',
  '(?:确认|確認|同意)(?:无误|無誤)?之?[后後]|(?:等待?|经|經|获得|獲得|得到).{0,4}(?:确认|確認|同意|回应|回复|回覆|回答|授权)',
  '[你您].{0,200}[?？]|是否(?:继续|繼續)',
);

const PERSON = anyOf(
  '\\b(?:users?|humans?|person|operator|owner|maintainer|author|developer|customer|client|requester|stakeholders?|partner)\\b(?![-_/.=]\\w)',
  '用户|用戶|使用者|人工|人类|作者|客户|客戶|对方|對方|负责人',
);

/** What a person does that the work waits for, or what is done to get it. */
const TAKES_PART = anyOf(
  '\\b(?:a?wait|paus|confirm|approv|agree|accept|reject|declin|choos|chose|choice|select|pick|decid|decision|respon[ds]|repl[iy]|answer|feedback|permission|authoriz|clarif|offer|question|satisf|signal|escalat|consult)',
  '\\b(?:stop|prompt(?:ed)?|reviews?|says|let|(?:with|talk to|speak to) (?:the|your) (?:user|human)|(?:have|tell|instruct) (?:the )?\\w+ to|(?:from|until) the (?:user|human))\\b',
  '等待|等(?=用|使|人|对|對)|暂停|暫停|停下|停止|确认|確認|同意|授权|授權|许可|[选選](?![中择擇]的)|[决決][定策]|拍板|回[应應复覆答]|反馈|反饋|审[核阅查]|審[核閱查]|澄清|[让讓请請](?=用|使)|补充|補充|满意|滿意',
);

/** A clause that forbids the wait itself. "Do not go on without asking" is none. */
const DENIED =
  /\b(?:do not|don['’]t|never|no need to) (?:ask|wait|prompt|pause|stop)\b[^,;:—]*|(?:无需|無需|不必|不用|不需要|不要|不(?=等待))再?(?:询问|詢問|追问|问|等待?|暂停|用户确认|确认)[^，；：,;]*/gi;

/** A list item or a table's row is one sentence at least, and a line break within a paragraph ends none. */
export const sentencesOf = (text: string): string[] =>
  text
    .replace(/\r\n?/g, '\n')
    .replace(/[*`]/g, '')
    .replace(/^#.*/gm, '$&\n')
    .split(/(?<=[.!?])\s|(?<=[。！？])|\n(?=\s*(?:\n|[-#|>]|\d+\.))/)
    .map((sentence) => sentence.replace(/\s+/g, ' ').trim());

/** The sentence that most plainly stops the work until a person agrees or answers, if any may. */
export function waitAmong(sentences: readonly string[]): string | undefined {
  let best: { sentence: string; signs: number } | undefined;
  for (const sentence of sentences) {
    const words = sentence.replace(DENIED, '');
    const signs = (ASKS.test(words) ? 2 : 0) + (PERSON.test(words) && TAKES_PART.test(words) ? 1 : 0);
    if (signs > (best?.signs ?? 0)) best = { sentence, signs };
  }
  return best?.sentence;
}
