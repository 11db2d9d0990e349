import type { AnyNode, ModuleDeclaration, Statement, Token } from 'acorn';
import { messageOf } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { excerpt } from './explain.ts';
import type { ProgramError } from './program.ts';

type TopLevel = Statement | ModuleDeclaration;
type Compiled = { body: string } | { error: ProgramError };

const GIVEN = ['tools', 'csv', 'readResult'];
const DEFAULT_EXPORT = 'defaultExport$';

/** Spaces in place of a text, so that what follows stays on its line. */
const blank = (text: string) => text.replace(/[^\r\n]/g, ' ');

function syntaxError(error: unknown, code: string): ProgramError {
  const { line, column } = isObject(error) && isObject(error.loc) ? error.loc : { line: null, column: null };
  const message = `SyntaxError: ${messageOf(error).replace(/ \(\d+:\d+\)$/, '')}`;
  if (typeof line !== 'number') return { message };
  return { message: message + excerpt(code, line, Number(column)), line };
}

/** The name of the function that a statement declares, if it declares just that. */
function functionNamedBy(node: AnyNode | null | undefined): string | undefined {
  if (node?.type === 'ExportNamedDeclaration') return functionNamedBy(node.declaration);
  if (node?.type === 'FunctionDeclaration') return node.id?.name;
  const [only, other] = node?.type === 'VariableDeclaration' ? node.declarations : [];
  const isFunction = !other && only?.init?.type.endsWith('FunctionExpression');
  return isFunction && only?.id.type === 'Identifier' ? only.id.name : undefined;
}

/** The function that is the program though nothing calls it: the default export, `main`, or the only statement. */
function uncalledEntry(statements: readonly TopLevel[], names: readonly string[]): string | undefined {
  const uses = (name: string) => names.filter((used) => used === name).length;
  const exported = statements.find((node) => node.type === 'ExportDefaultDeclaration')?.declaration;
  if (exported) {
    const name = exported.type === 'Identifier' ? exported.name : functionNamedBy(exported);
    if (name === undefined) return DEFAULT_EXPORT;
    return uses(name) <= (exported.type === 'Identifier' ? 2 : 1) ? name : undefined;
  }
  const declared = statements.map(functionNamedBy);
  const name = declared.includes('main') ? 'main' : statements.length === 1 ? declared[0] : undefined;
  return name !== undefined && uses(name) === 1 ? name : undefined;
}

/** What stands in for the start of an import or export, and where that ends. Undefined for one that cannot be met. */
function withoutModuleSyntax(node: TopLevel): { text: string; end: number } | undefined {
  switch (node.type) {
    case 'ImportDeclaration':
      return node.specifiers.every(({ local }) => GIVEN.includes(local.name))
        ? { text: ';', end: node.end }
        : undefined;
    case 'ExportNamedDeclaration':
      return node.source ? undefined : { text: ';', end: node.declaration?.start ?? node.end };
    case 'ExportDefaultDeclaration':
      return functionNamedBy(node.declaration) ? { text: ';', end: node.declaration.start } : undefined;
    default:
      return undefined;
  }
}

function asBody(script: string, statements: readonly TopLevel[], names: readonly string[]): Compiled {
  const entry = uncalledEntry(statements, names);
  let body = entry ? `${script}\n;return ${entry}` : script;
  for (const node of statements.toReversed()) {
    const replace = (text: string, end: number) => {
      body = body.slice(0, node.start) + text + blank(body.slice(node.start, end)) + body.slice(end);
    };
    const plain = withoutModuleSyntax(node);
    if (plain) replace(plain.text, plain.end);
    else if (node.type === 'ExportDefaultDeclaration') {
      const keywords = /^export\s+default/.exec(script.slice(node.start))?.[0] ?? '';
      replace(`;const ${DEFAULT_EXPORT} =`, node.start + keywords.length);
    } else if (/^(Import|Export)/.test(node.type)) {
      const message = 'SyntaxError: a program can import nothing. It has `tools`, `csv` and the standard library';
      return { error: { message, line: node.loc?.start.line } };
    } else if (!entry && node.type === 'ExpressionStatement' && node === statements.at(-1)) {
      replace(';return ', node.start);
    }
  }
  return { body };
}

async function compile(code: string): Promise<Compiled> {
  const [{ transform }, { parse, tokTypes }] = await Promise.all([import('sucrase'), import('acorn')]);
  try {
    // An import that nothing uses goes with the types.
    const script = transform(code, { transforms: ['typescript'], disableESTransforms: true }).code;
    const tokens: Token[] = [];
    const { body: statements } = parse(script, {
      ecmaVersion: 'latest',
      locations: true,
      allowReturnOutsideFunction: true,
      allowAwaitOutsideFunction: true,
      allowImportExportEverywhere: true,
      onToken: tokens,
    });
    const names = tokens
      .filter(({ type }, i) => type === tokTypes.name && tokens[i - 1]?.type !== tokTypes.dot)
      .map(({ start, end }) => script.slice(start, end));
    return asBody(script, statements, names);
  } catch (error) {
    return { error: syntaxError(error, code) };
  }
}

/** What lies between a text's first fence and its last, on the lines where it stands. */
function fencedIn(text: string): { before: string; code: string } | undefined {
  const opening = /^[ \t]*`{3,}[^`\r\n]*$/m.exec(text);
  if (!opening) return undefined;
  const [start, end] = [opening.index + opening[0].length, text.lastIndexOf('```')];
  const inside = end < start ? text.slice(start) : text.slice(start, end).replace(/\n`+$/, '');
  return { before: text.slice(0, opening.index).trim(), code: blank(text.slice(0, start)) + inside };
}

const named = (code: string) => code.replace(/^(\s*(?:async\s+)?function)\s*\(/, '$1 main(');

/**
 * A program as the JavaScript body of an async function, on the lines where it was written. A last statement that is
 * an expression, as in `main()`, gives the returned value. Where that is a function, the guest calls it.
 */
export async function toFunctionBody(given: string): Promise<Compiled> {
  const code = given.replace(/^#!.*/, '');
  const fenced = fencedIn(code);
  // A fence parses as template literals, so one at the start is taken off without a try.
  if (fenced?.before === '') return compile(named(fenced.code));
  const compiled = await compile(named(code));
  // A fence within code is a slip of that code's, and its text must not run in the program's place.
  const isAfterWords = fenced && !/[`=;{]/.test(fenced.before.replace(/`[^`\n]+`/g, ''));
  return 'error' in compiled && isAfterWords ? compile(named(fenced.code)) : compiled;
}
