import { pruneDefinitions } from '../../../catalog/schema/references.ts';
import { eachSchema, listOf } from '../../../catalog/schema/walk.ts';
import { groupBy } from '../../../core/group-by.ts';
import { isObject, type JsonObject } from '../../../core/json.ts';
import type { Tool } from '../../../core/tools.ts';
import { draft, listed, type ToolFinding } from './rules.ts';

const QUOTED = /["'`“‘「][\w.+/:-]{1,32}(?: \w{1,16})?["'`”’」]/.source;
const BARE = /[A-Za-z0-9][\w+/-]{0,31}(?![\w+/-])/.source;
/** What may follow a value to say what it means. */
const GLOSS = '(?: ?[(（][^()（）]{1,80}[)）])?';
const BETWEEN = '(?: ?[,，、|/] ?(?:or |and )?| or | ?或者? ?)';
const OPENS = '(?:^|[:：(（] ?|[.。] )';
const ENDS = /(?= ?(?:[.。;；)）\]]|,? ?\(?[Dd]efault|$))/.source;
const several = (value: string) => `(${value}${GLOSS}(?:${BETWEEN}${value}${GLOSS})+)`;

/** Words that announce all the values. */
const ANNOUNCES = `(?:${[
  /\b(?:one of(?: the following)?(?: \w+(?=:))?|either|must be|can be|options(?: are)?|values(?: are)?|choices)/.source,
  /\b(?:valid|allowed|possible|supported|accepted|available|permitted) \w+(?: are)?/.source,
  '可选值?|可选标志|取值(?:范围)?|仅支持|いずれか',
].join('|')})`;

const pattern = (source: string) => new RegExp(source, 'iu');

/** Ways in which a description lists values. */
const LISTINGS = [
  pattern(`${ANNOUNCES} ?[:：]? ?[(\\[]?${several(QUOTED)}`),
  pattern(`(?:${ANNOUNCES} ?[:：]|one of) ?[(\\[]?${several(BARE)}${ENDS}`),
  pattern(`${OPENS}${several(QUOTED)}${ENDS}`),
];
/** Bare words with no announcement may be any aside, so they count only for a parameter that is named as a choice. */
const BARE_LISTING = pattern(`(?:[:：(（] ?|${ANNOUNCES} )${several(BARE)}${ENDS}`);
const NAMES_A_CHOICE =
  /(?:^|_)(?:type|kind|mode|status|state|format|order|sort|sort_by|direction|level|priority|severity|visibility|method|action|operation|interval|period|units?|scope|role|category|style)$/;
const BULLET = /^\s*[-*•] +["'`]?([\w.-]{1,32})["'`]?(?: *[-:–(]|\s*$)/gm;

/** Signs that other values are taken too, or several at once. */
const OPEN_ENDED =
  /\b(?:e\.?g\b|for example|for instance|examples?\b|such as|like\b|etc\b|includ(?:e|es|ing):|values\b[^.]{0,40}\binclude\b|custom|any other|or (?:an?|any|other)\b|(?:comma|space|pipe)[- ]separated|separated by)|\.\.\.|…|例如|比如|如[:：]|等|多个|など/i;
/** A parameter that names a thing takes any name; what its description lists are kinds of name. */
const NAMES_A_THING = /(?:^|_)(?:ids?|ref|sha|path|url|uri|name|query|text|body|content|owner|pattern|value)$/;
const LONGEST_DESCRIPTION = 2000;

function valuesListedIn(description: string, name: string): string[] {
  const text = description.replace(/\s+/g, ' ').trim();
  if (OPEN_ENDED.test(text)) return [];
  if (NAMES_A_THING.test(name) && !/\b(?:one of|valid values|allowed values):? ["'`]/i.test(text)) return [];
  const bullets = [...description.matchAll(BULLET)].map(([, value = '']) => value);
  if (bullets.length > 1 && (NAMES_A_CHOICE.test(name) || pattern(ANNOUNCES).test(text))) return bullets;
  const listings = NAMES_A_CHOICE.test(name) ? [...LISTINGS, BARE_LISTING] : LISTINGS;
  const list = listings.map((listing) => listing.exec(text)?.[1]).find(Boolean) ?? '';
  const bare = list.replace(/ ?[(（][^()（）]*[)）]/g, '');
  const quoted = bare.match(new RegExp(QUOTED, 'gu'))?.map((value) => value.slice(1, -1));
  // Among commas, a slash is part of a value.
  return quoted ?? bare.split(pattern(bare.includes(',') ? BETWEEN.replace('/', '') : BETWEEN));
}

function isFreeString(schema: JsonObject): boolean {
  if (['enum', 'const', 'pattern', 'format', '$ref'].some((keyword) => keyword in schema)) return false;
  const branches = [...listOf(schema.anyOf), ...listOf(schema.oneOf)].filter(isObject);
  const given = branches.filter(({ type }) => type !== 'null');
  if (given.length > 0) return given.every(isFreeString);
  return [schema.type].flat().includes('string') || (isObject(schema.items) && isFreeString(schema.items));
}

function freeStringsOf(tool: Tool): { tool: Tool; parameter: string; values: string[] }[] {
  const found: ReturnType<typeof freeStringsOf> = [];
  eachSchema(pruneDefinitions(tool.definition.inputSchema).schema, (schema, at) => {
    const { description } = schema;
    if (at?.keyword !== 'properties' || !at.name || typeof description !== 'string' || !isFreeString(schema)) return;
    const snakeCase = at.name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
    const values = valuesListedIn(description.slice(0, LONGEST_DESCRIPTION), snakeCase);
    if (values.length > 1) found.push({ tool, parameter: at.name, values });
  });
  return found;
}

/** One finding for each parameter of a server with its values, however many tools have it. */
export function freeStringFindings(tools: readonly Tool[]): ToolFinding[] {
  const alike = groupBy(tools.flatMap(freeStringsOf), ({ tool, parameter, values }) =>
    JSON.stringify([tool.server, parameter, values]),
  );
  return [...alike.values()].flatMap((group) =>
    group.slice(0, 1).map(({ tool, parameter, values }) =>
      draft('free-string-parameter', {
        server: tool.server,
        message: `"${parameter}" of ${listed([...new Set(group.map(({ tool }) => tool.id))])} takes any string, but its description lists the values ${listed(values)}.`,
        fix: `Add "enum": ${JSON.stringify(values)}, so that a wrong value is caught before the call.`,
      }),
    ),
  );
}
