import { formatCount, sumBy } from '../../../core/amounts.ts';
import { clip, note, paragraphs, shortPath, type TerminalView, titled } from '../../../render/layout.ts';
import { type Cell, formatShare, plural } from '../../../render/terminal.ts';
import type { BillItem } from '../bill.ts';
import { familiesOf, subtotal } from '../totals.ts';

const FAMILIES_SHOWN = 3;
const TOOLS_SHOWN = 5;
/** What the columns after a name take. */
const FIGURES = 44;

function deferral({ loading, deferrable }: BillItem): string {
  if (loading !== 'sent') return loading === 'off' ? 'off' : 'deferred';
  return deferrable ? 'yes' : 'no';
}

function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return `${bytes < 9950 ? (bytes / 1000).toFixed(1) : formatCount(bytes / 1000)} kB`;
}

function wireNote(tools: readonly BillItem[], view: TerminalView): string[] {
  const total = (key: keyof NonNullable<BillItem['bytes']>) => size(sumBy(tools, ({ bytes }) => bytes?.[key] ?? 0));
  const parts = `descriptions ${total('description')}, input schemas ${total('inputSchema')}, output schemas ${total('outputSchema')}`;
  return note(`Wire bytes: ${parts}`, view);
}

/** The largest families and tools, or all of them. */
export function toolLines(items: readonly BillItem[], view: TerminalView): string[] {
  const tools = items.filter(({ kind }) => kind === 'tool').sort((a, b) => b.tokens - a.tokens);
  const sent = tools.filter(({ loading }) => view.detail || loading !== 'off');
  if (sent.length === 0) return [];
  const total = subtotal('', sent).tokens;
  const label = (server: string | undefined, name: string) => clip(`${server}.${name}`, view.columns - FIGURES);
  const families = familiesOf(sent)
    .filter(({ count }) => count > 1)
    .slice(0, view.detail ? undefined : FAMILIES_SHOWN)
    .map(({ server, name, count, tokens, everyTurn }): Cell[] => [
      `${label(server, name)} (${count})`,
      tokens,
      formatShare(tokens, total),
      everyTurn,
    ]);
  const shown = sent.slice(0, view.detail ? undefined : TOOLS_SHOWN);
  const rows = shown.map((tool): Cell[] => [
    label(tool.server, tool.name),
    tool.tokens,
    formatShare(tool.tokens, total),
    tool.everyTurn,
    deferral(tool),
  ]);
  const rest = subtotal('', sent.slice(shown.length));
  if (rest.count > 0)
    rows.push([plural(rest.count, 'more tool'), rest.tokens, formatShare(rest.tokens, total), rest.everyTurn]);
  const labels = ['tokens', 'share', 'each turn'];
  const [heading = '', ...lines] = titled(['Tools', ...labels, 'can defer'], [...rows, ...families], view, [2]);
  const familyLines = families.length > 0 ? [view.paint('bold', 'Families of names'), ...lines.slice(rows.length)] : [];
  return [heading, ...lines.slice(0, rows.length), ...familyLines, ...wireNote(sent, view)];
}

/** Each tool's bytes on the wire, and each file with what the host does with it. */
export function detailLines(items: readonly BillItem[], view: TerminalView): string[] {
  const wire = items.flatMap(({ server, name, bytes }): Cell[][] =>
    bytes
      ? [[clip(`${server}.${name}`, view.columns - FIGURES), bytes.description, bytes.inputSchema, bytes.outputSchema]]
      : [],
  );
  const others = items
    .filter(({ kind }) => kind !== 'tool')
    .sort((a, b) => b.everyTurn - a.everyTurn)
    .map(({ kind, name, path, tokens, everyTurn, note: why = '' }): Cell[] => [
      clip(path ? shortPath(path, view) : name, view.columns - FIGURES),
      kind,
      tokens,
      everyTurn,
      why,
    ]);
  return paragraphs(
    wire.length > 0 ? titled(['Bytes on the wire', 'description', 'input', 'output'], wire, view) : [],
    others.length > 0 ? titled(['Other items', 'kind', 'tokens', 'each turn', ''], others, view) : [],
  );
}
