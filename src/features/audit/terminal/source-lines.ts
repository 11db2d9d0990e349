import { clipped } from '../../../catalog/prose.ts';
import { formatCount, sumBy } from '../../../core/amounts.ts';
import { clip, note, paragraphs, type TerminalView, titled, wrap } from '../../../render/layout.ts';
import { type Cell, formatShare, plural } from '../../../render/terminal.ts';
import type { SourceAdvice, ToolSaving } from '../source-advice.ts';

const ROWS_SHOWN = 3;
const PARTS_SHOWN = 2;
const NAME_COLUMNS = 44;

const savedBy = (items: readonly { saves: number }[]) => sumBy(items, ({ saves }) => saves);

function toolRows(tools: readonly ToolSaving[], { detail }: TerminalView): Cell[][] {
  return tools
    .slice(0, detail ? undefined : ROWS_SHOWN)
    .flatMap(({ name, tokens, saves, parts }) => [
      [clip(name, NAME_COLUMNS), tokens, saves],
      ...parts
        .filter((part, i) => detail || i < PARTS_SHOWN || part.saves < 0)
        .map((part) => [`  ${clip(part.name, NAME_COLUMNS - 2)}`, part.tokens, part.saves]),
    ]);
}

function losslessLines({ lossless }: SourceAdvice, view: TerminalView): string[] {
  if (lossless.length === 0) return [];
  const how = `In ${plural(lossless.length, 'tool')}: unused $defs go, a schema that repeats stands once, and keywords that say nothing go. \`tare export --tools FILE\` writes that form.`;
  return [...titled(['With nothing lost', 'tokens', 'saves'], toolRows(lossless, view), view), ...note(how, view)];
}

function wordingLines({ wording, repeats }: SourceAdvice, view: TerminalView): string[] {
  if (wording.length === 0) return [];
  const described = savedBy(wording);
  const byTool = titled(['By dropping wording', 'tokens', 'in descriptions'], toolRows(wording, view), view);
  if (repeats.length === 0) return byTool;
  const rows = repeats
    .slice(0, view.detail ? undefined : ROWS_SHOWN)
    .map(({ sentence, tools, saves }) => [clipped(sentence, view.columns - 20), tools, saves]);
  const total = `Repeats of ${plural(repeats.length, 'sentence')} take ${formatCount(savedBy(repeats))} tokens, ${formatShare(savedBy(repeats), described)} of all descriptions. Each could stand once, in the server's instructions.`;
  return paragraphs(byTool, [...titled(['Sentences that repeat', 'tools', 'saves'], rows, view), ...note(total, view)]);
}

/** The changes to the source of the heaviest server, or with `detail` of each. */
export function sourceLines(advice: readonly SourceAdvice[], view: TerminalView): string[] {
  const shown = advice.toSorted((a, b) => b.tokens - a.tokens).slice(0, view.detail ? undefined : 1);
  return paragraphs(
    ...shown.map((own) => {
      const { server, tokens, leanTokens } = own;
      const could =
        leanTokens < tokens ? `could take ${formatCount(leanTokens)} with nothing lost` : 'are in their smallest form';
      const headline = `In the source of ${server}: its tools take ${formatCount(tokens)} tokens, and ${could}`;
      const tables = paragraphs(losslessLines(own, view), wordingLines(own, view));
      return tables.length === 0 ? [] : [...wrap(headline, view).map((line) => view.paint('bold', line)), ...tables];
    }),
  );
}
