import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Finding } from '../../core/findings.ts';
import { tareVersion } from '../../core/locations.ts';

const LEVELS = { error: 'error', warn: 'warning', info: 'note' } as const;

const uriOf = (path: string) =>
  isAbsolute(path) ? pathToFileURL(path).href : path.toWellFormed().split(/[\\/]/).map(encodeURIComponent).join('/');

/** A SARIF message reads `[text](target)` as a link. */
const plain = (text: string) => text.replace(/[[\]]/g, '\\$&');

/** A SARIF 2.1.0 log. `summaries` says in one line what each rule finds. */
export function sarifLog(findings: readonly Finding[], summaries: ReadonlyMap<string, string>): object {
  const ids = [...new Set(findings.map(({ rule }) => rule))];
  const rules = ids.map((id) => ({ id, shortDescription: { text: summaries.get(id) ?? id } }));
  const results = findings.map(({ rule, severity, path, line = 1, message, fix, saves }) => ({
    ruleId: rule,
    ruleIndex: ids.indexOf(rule),
    level: LEVELS[severity],
    message: { text: plain(fix ? `${message} Fix: ${fix}` : message) },
    locations:
      path === undefined
        ? []
        : [{ physicalLocation: { artifactLocation: { uri: uriOf(path) }, region: { startLine: line } } }],
    ...(saves !== undefined && { properties: { saves } }),
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'tare', version: tareVersion(), rules } }, results }],
  };
}
