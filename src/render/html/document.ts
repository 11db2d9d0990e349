import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { builtEntry, builtFile } from '../../core/locations.ts';
import { type Content, html } from './markup.ts';
import { STYLE } from './style.ts';

function scripts(): string[] {
  const paths = [
    builtFile('vendor/chart.umd.min.js'),
    builtFile('vendor/chartjs-chart-treemap.min.js'),
    builtEntry('report-page'),
  ];
  // A browser turns CRLF into LF before it checks a script's hash.
  return paths.map((path) =>
    readFileSync(path, 'utf8')
      .replace(/^\/\/# sourceMappingURL=.*$/m, '')
      .replaceAll('\r\n', '\n'),
  );
}

/** One file that needs nothing else. Its policy lets it load nothing, and run no script but its own three. */
export function page(title: string, summary: string, ...content: Content[]): string {
  const [library = '', plugin = '', own = ''] = scripts();
  const hashes = [library, plugin, own].map(
    (script) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`,
  );
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src ${hashes.join(' ')}`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<title>${title}</title>
<style>${{ markup: STYLE }}</style>
</head>
<body>
<header><div><h1>${title}</h1><p class="note">${summary}</p></div><button id="theme" type="button">Light or dark</button></header>
<main>
${content}</main>
<script>${{ markup: library }}</script>
<script>${{ markup: plugin }}</script>
<script type="module">${{ markup: own }}</script>
</body>
</html>
`.markup;
}
