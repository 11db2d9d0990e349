// Puts together what the guest runs: the built scripts of guest/, and the model's program.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { builtFile } from '../core/locations.ts';

const script = (name: string): string => readFileSync(builtFile(`guest/${name}.js`), 'utf8');

function papaParse(): string {
  const source = readFileSync(createRequire(import.meta.url).resolve('papaparse/papaparse.min.js'), 'utf8');
  return `const module = {}, exports = {};\n${source};\nconst Papa = module.exports;`;
}

/** What programs expect beyond the language. Each part is loaded only by a program that names it. */
const LIBRARY: [names: RegExp, code: () => string][] = [
  [/\bcsv\b/, () => papaParse() + script('csv')],
  [/\b(?:Intl|localeCompare|toLocale(?:Date|Time)?String)\b/, () => script('locales')],
  [/\b(?:Buffer|atob|btoa|Text(?:En|De)coder)\b/, () => script('bytes')],
  [/\bURL(?:SearchParams)?\b/, () => script('urls')],
  [/\bstructuredClone\b/, () => script('clone')],
];

/** The two scripts that the guest runs. The program's first line is the first line of its script. */
export function guestScripts(body: string): { prelude: string; program: string } {
  const library = LIBRARY.filter(([names]) => names.test(body)).map(([, code]) => `{${code()}\n}`);
  return {
    prelude: `(host, program) => {${library.join('')}${script('start')}\nreturn exported.deliver}`,
    program: `async () => {${body}\n}`,
  };
}
