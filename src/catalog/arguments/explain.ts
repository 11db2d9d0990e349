import type { OutputUnit } from '@cfworker/json-schema';
import { clipped } from '../prose.ts';
import { pointerOf } from '../schema/references.ts';

const MOST_FAULTS = 8;
/** The validator's errors are a tree written flat. These only say that something below them failed. */
const WRAPPERS = new Set([
  ...['properties', 'patternProperties', 'additionalProperties', 'unevaluatedProperties', 'dependentSchemas'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', '$ref', 'allOf', 'if', 'propertyNames'],
]);

interface Fault {
  /** A JSON pointer into the arguments. */
  at: string;
  keyword: string;
  /** The path through the schema. */
  rule: string;
  error: string;
}

const formatPath = (steps: readonly string[]) =>
  steps.map((step, i) => (/^\d+$/.test(step) ? `[${step}]` : `${i > 0 ? '.' : ''}${clipped(step, 60)}`)).join('');

const isWrongType = (fault: Fault, at: string) => fault.keyword === 'type' && fault.at === at;
const expectedTypes = ({ error }: Fault) => /Expected "(.*)"/.exec(error)?.[1]?.split('", "') ?? [];

/** For a union: the types it takes where the value has none of them, else the faults of its nearest branch. */
function unionFaults(union: Fault, below: Fault[]): Fault[] {
  const branches: Fault[][] = [];
  for (const fault of below) {
    const index = Number.parseInt(fault.rule.slice(union.rule.length + 1), 10);
    branches[index] ??= [];
    branches[index].push(fault);
  }
  const tried = branches.map(leavesOf).filter((faults) => faults.length > 0);
  const ofItsType = tried.filter((faults) => !faults.some((fault) => isWrongType(fault, union.at)));
  if (tried.length === 0) return [union];
  if (ofItsType.length === 0) {
    const wrong = tried.flat().filter((fault) => isWrongType(fault, union.at));
    const types = [...new Set(wrong.flatMap(expectedTypes))].join('", "');
    return wrong
      .slice(0, 1)
      .map((fault) => ({ ...fault, error: fault.error.replace(/Expected.*/, `Expected "${types}"`) }));
  }
  // A wrong constant most likely means that another branch was meant.
  const distance = (faults: Fault[]) => faults.length + 10 * faults.filter(({ keyword }) => keyword === 'const').length;
  return ofItsType.reduce((nearest, faults) => (distance(faults) < distance(nearest) ? faults : nearest));
}

function leavesOf(faults: readonly Fault[]): Fault[] {
  const leaves: Fault[] = [];
  for (let next = 0; next < faults.length && leaves.length < 100; ) {
    const fault = faults[next++];
    if (!fault || WRAPPERS.has(fault.keyword)) continue;
    if (fault.keyword === 'anyOf' || fault.keyword === 'oneOf') {
      const start = next;
      while (faults[next]?.rule.startsWith(`${fault.rule}/`)) next++;
      leaves.push(
        ...(/\([1-9]\d* matches/.test(fault.error) ? [fault] : unionFaults(fault, faults.slice(start, next))),
      );
      continue;
    }
    // A property that fails its own schema is reported as an additional one too.
    const failedAlready = fault.keyword === 'false' && leaves.some(({ at }) => `${at}/`.startsWith(`${fault.at}/`));
    if (!failedAlready) leaves.push(fault);
  }
  return leaves;
}

function wording(fault: Fault): string {
  const steps = pointerOf(fault.at) ?? [];
  const subject = formatPath(steps) || 'the arguments';
  const { keyword, error } = fault;
  const missing = /required property "(.*)"\.$/s.exec(error)?.[1];
  if (keyword === 'required' && missing !== undefined) return `${formatPath([...steps, missing])} is missing`;
  if (keyword === 'false') return `${subject} is not a parameter here`;
  if (keyword === 'type') return `${subject} must be ${expectedTypes(fault).join(' or ')}, not ${error.split('"')[1]}`;
  // The validator had only the nearest doubles of such numbers, which nobody wrote.
  if (/^m(?:in|ax)imum$/.test(keyword) && /\d{16}|e\+/.test(error)) return `${subject} is past its ${keyword}`;
  if (keyword === 'enum') return `${subject} must be one of ${clipped(error.slice(error.indexOf('['), -1), 400)}`;
  if (keyword === 'const')
    return `${subject} must be ${clipped(error.replace('Instance does not match ', '').slice(0, -1), 200)}`;
  return `${subject}: ${clipped(error.replace(/^Instance /, 'it ').replace(/\.$/, ''), 200)}`;
}

/** The validator's errors as a few plain clauses, each with the parameter's path. No text of the arguments is quoted. */
export function explain(errors: readonly OutputUnit[]): string[] {
  let parent = '';
  const faults = errors.map(({ instanceLocation: at, keyword, keywordLocation, error }) => {
    // The error of a `false` schema has no place of its own, and follows its parent's.
    if (keyword !== 'false') parent = keywordLocation;
    return { at, keyword, error, rule: keyword === 'false' ? `${parent}/0` : keywordLocation };
  });
  const clauses = [...new Set(leavesOf(faults).map(wording))];
  return clauses.length > MOST_FAULTS ? [...clauses.slice(0, MOST_FAULTS), 'and more'] : clauses;
}
