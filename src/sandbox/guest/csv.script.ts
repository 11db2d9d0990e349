// Papa Parse runs inside the guest, so that its time and memory count as the program's.

const USUAL = { header: true, skipEmptyLines: 'greedy', transformHeader: (name: string) => name.trim() };
/** What a spreadsheet would run as a formula. A signed number is none. */
const FORMULA = /^(?![+-]\d[\d.,]*$)[=+\-@\t\r]/;
/** Excel's first line that names the delimiter. */
const DELIMITER_HINT = /^\ufeff?"?sep=(.)"?\r?\n/i;

const csv = {
  parse(text: unknown, options?: object): unknown[] {
    if (typeof text !== 'string') throw new TypeError(`csv.parse takes text, not ${typeof text}`);
    const [hint = '', delimiter] = DELIMITER_HINT.exec(text) ?? [];
    // Papa Parse takes one kind of line end for a whole text, and files that were joined have several.
    const lines = text.slice(hint.length).replaceAll('\r\n', '\n').replaceAll('\r', '\n');
    const { data, errors } = Papa.parse(lines, { ...USUAL, delimiter, ...options });
    const open = errors.find(({ code }) => code === 'MissingQuotes');
    if (open) throw new Error(`csv.parse: a quote in row ${open.row + 1} is never closed`);
    return data;
  },
  stringify(rows: unknown, options?: object): string {
    const hasObjects = Array.isArray(rows) && rows.length > 0 && !Array.isArray(rows[0]);
    const columns = hasObjects ? { columns: [...new Set(rows.flatMap(Object.keys))] } : {};
    return Papa.unparse(rows, { escapeFormulae: FORMULA, ...columns, ...options });
  },
};

Object.assign(globalThis, { csv });
