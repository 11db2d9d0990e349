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

/** A word that is the whole name of a group stands for that group, so `rea` does not find `read_file`. */
function filterBy(table: HTMLTableElement, filter: Element): void {
  const words = (filter.querySelector('input')?.value ?? '').toLowerCase().split(/\s+/);
  const chosen = filter.querySelector('select')?.value;
  const rows = [...(table.tBodies[0]?.rows ?? [])];
  const groups = new Set(rows.map(({ dataset }) => dataset.group?.toLowerCase()));
  for (const row of rows) {
    const { group } = row.dataset;
    const text = [...row.cells].map((cell) => cell.textContent?.toLowerCase()).join(' ');
    const hasWord = (word: string) => (groups.has(word) ? group?.toLowerCase() === word : text.includes(word));
    row.hidden = !words.every(hasWord) || Boolean(chosen && group !== chosen);
  }
  const shown = rows.filter(({ hidden }) => !hidden).length;
  filter
    .querySelector('[role=status]')
    ?.replaceChildren(`${shown < rows.length ? `${shown} of ` : ''}${rows.length} rows`);
}

/** A table that is wider than its place would cut figures at the edge, so each of its rows then wraps, with labels. */
function stackIfWide(table: HTMLTableElement, place: Element): void {
  table.classList.remove('stacked');
  if (place.scrollWidth <= place.clientWidth) return;
  const labels = [...table.querySelectorAll('th')].map(({ textContent }) => textContent ?? '');
  for (const cell of table.querySelectorAll('td')) cell.dataset.label ??= labels[cell.cellIndex];
  table.classList.add('stacked');
}

export function wireTable(table: HTMLTableElement): void {
  const place = table.parentElement;
  if (!place) return;
  const filter = place.parentElement?.querySelector('.filter');
  filter?.addEventListener('input', () => {
    filterBy(table, filter);
    stackIfWide(table, place);
    place.scrollTo({ top: 0 });
  });
  // After Back, a browser puts the words into the field again and sends no event.
  addEventListener('pageshow', () => setTimeout(() => filter && filterBy(table, filter)));
  for (const heading of table.querySelectorAll('th')) {
    heading.querySelector('button')?.addEventListener('click', () => sortBy(table, heading));
  }
  let width = 0;
  new ResizeObserver(() => {
    // Stacking changes the height, which must not start this again.
    if (place.offsetWidth !== width) requestAnimationFrame(() => stackIfWide(table, place));
    width = place.offsetWidth;
  }).observe(place);
}
