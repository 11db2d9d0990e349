// `npm run hosts:table`: writes the table of behaviours into docs/hosts.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { BEHAVIOURS, HOSTS } from '../behaviours.js';
import { DRIVERS } from '../drivers.js';
import { PROGRAMS } from '../installed.js';

export const PAGE = new URL('../../../../docs/hosts.md', import.meta.url);
const GENERATED = /(?<=<!-- hosts:table -->\n\n)[\s\S]*?(?=\n<!-- end -->)/;

export function withTable(page) {
  const notes = [];
  const noted = (word, reason) => {
    if (!notes.includes(reason)) notes.push(reason);
    return `${word} (${notes.indexOf(reason) + 1})`;
  };
  const rows = Object.entries(HOSTS).map(([key, { name, gaps = {}, limits = {} }]) => {
    const { id = key } = DRIVERS[key];
    const cells = Object.keys(BEHAVIOURS).map((behaviour) => {
      if (gaps[behaviour]) return noted('no', gaps[behaviour]);
      return limits[behaviour] ? noted('yes', limits[behaviour]) : 'yes';
    });
    return [`\`${id}\``, `${name} ${(PROGRAMS[key] ?? PROGRAMS[id]).version}`, ...cells];
  });
  const head = ['`--host`', 'Run', ...Object.values(BEHAVIOURS)];
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  const table = [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line);
  const list = notes.map(
    (note, i) => `${i + 1}. ${note.startsWith('tare') ? note : note[0].toUpperCase() + note.slice(1)}.`,
  );
  return page.replace(GENERATED, () => [...table, '', ...list, ''].join('\n'));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, withTable(readFileSync(PAGE, 'utf8')));
