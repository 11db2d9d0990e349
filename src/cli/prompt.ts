import { inert } from '../core/text.ts';
import { wrap } from '../render/layout.ts';
import { paint } from './output.ts';

/** Whether a person can be asked. Nothing prompts otherwise. */
export const atTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Asks a yes-or-no question on stderr. Gives undefined where there is no terminal or the person cancels. */
export async function confirm(message: string): Promise<boolean | undefined> {
  if (!atTerminal()) return undefined;
  // A terminal with no size, as under `script`, would get the question one character a line.
  process.stderr.columns ||= 80;
  const prompts = await import('@clack/prompts');
  const answer = await prompts.confirm({ message: inert(message), initialValue: false, output: process.stderr });
  return typeof answer === 'boolean' ? answer : undefined;
}

interface Choice {
  value: string;
  figures: string;
  label: string;
  hint: string;
  chosen: boolean;
}

/**
 * A checklist on stderr, with a line of detail under each choice, and last a line that follows what is ticked. Gives
 * undefined where the person cancels.
 */
export async function pickSome(
  message: string,
  choices: Choice[],
  totalLine: (ticked: readonly string[]) => string,
): Promise<string[] | undefined> {
  const output = process.stderr;
  output.columns ||= 80;
  output.rows ||= 24;
  const [{ MultiSelectPrompt }, { limitOptions }] = await Promise.all([
    import('@clack/core'),
    import('@clack/prompts'),
  ]);
  const answer = await new MultiSelectPrompt({
    options: choices,
    initialValues: choices.flatMap(({ value, chosen }) => (chosen ? value : [])),
    output,
    render() {
      const ticked = this.value ?? [];
      const total = paint('bold', totalLine(ticked));
      if (this.state === 'submit' || this.state === 'cancel') return `${ticked.length} ticked.`;
      const width = { columns: output.columns - 1 };
      const style = ({ value, figures, label, hint }: Choice, isActive: boolean) => {
        const lead = `${isActive ? '>' : ' '} [${ticked.includes(value) ? 'x' : ' '}] ${figures}  `;
        const lines = wrap(label, width, lead).map((line) => (isActive ? paint('bold', line) : line));
        return [...lines, ...wrap(hint, width, '      ').map((line) => paint('dim', line))].join('\n');
      };
      const shown = limitOptions({ options: choices, cursor: this.cursor, style, output, rowPadding: 6 });
      return [...wrap(message, width), ...shown, total].join('\n');
    },
  }).prompt();
  return Array.isArray(answer) ? answer : undefined;
}
