const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(table: HTMLTableElement, heading: HTMLTableCellElement): void {
  const isFigure = heading.classList.contains('figure');
  const descending = heading.ariaSort ? heading.ariaSort === 'ascending' : isFigure;
  for (const other of table.querySelectorAll('th')) other.ariaSort = null;
  heading.ariaSort = descending ? 'descending' : 'ascending';

  const [body] = table.tBodies;
  const keyed = [...(body?.rows ?? [])].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, value: Number(cell?.dataset.value), text: cell?.textContent ?? '' };
  });
  keyed.sort((a, b) => (descending ? -1 : 1) * (isFigure ? a.value - b.value : collator.compare(a.text, b.text)));
  // Emptied first, since moving a row within a long table is slow.
  body?.replaceChildren();
  for (const { row } of keyed) body?.append(row);
  table.parentElement?.scrollTo({ top: 0 });
}

function filterBy(table: HTMLTableElement, input: HTMLInputElement): void {
  const words = input.value.toLowerCase().split(/\s+/);
  const rows = [...(table.tBodies[0]?.rows ?? [])];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent?.toLowerCase()).join(' ');
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter(({ hidden }) => !hidden).length;
  input.nextElementSibling?.replaceChildren(`${shown < rows.length ? `${shown} of ` : ''}${rows.length} rows`);
}

export function wireTable(table: HTMLTableElement): void {
  const input = table.parentElement?.parentElement?.querySelector('input');
  input?.addEventListener('input', () => filterBy(table, input));
  // After Back, a browser puts the words into the field again and sends no event.
  addEventListener('pageshow', () => setTimeout(() => input?.value && filterBy(table, input)));
  for (const heading of table.querySelectorAll('th')) {
    heading.querySelector('button')?.addEventListener('click', () => sortBy(table, heading));
  }
}
