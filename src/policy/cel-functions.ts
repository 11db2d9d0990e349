// Where plain CEL, or its library, would refuse or misjudge an ordinary rule about JSON.

import type { CelFunc, CelValue } from '@bufbuild/cel';
import { DAY_MS } from '../core/amounts.ts';
import type { Library } from './cel-tree.ts';

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '_+_': (a, b) => a + b,
  '_-_': (a, b) => a - b,
  '_*_': (a, b) => a * b,
  '_/_': (a, b) => a / b,
  '_%_': (a, b) => a % b,
};

const DATE_FIELDS: Record<string, (wallClock: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY_MS),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
};

/** What `x in caller.scopes` is turned into, since a caller with all scopes has no list of them. */
export const IN_SCOPES = '@inScopes';

/** JSON numbers are doubles and `1` is an int, so plain CEL would reject `args.n + 1`. It has no way to add up a list. */
function numbers({ celFunc, celMethod, listType, CelScalar: { DOUBLE, DYN, INT } }: Library): CelFunc[] {
  return [
    ...Object.entries(ARITHMETIC).flatMap(([name, apply]) => [
      celFunc(name, [DOUBLE, INT], DOUBLE, (a, b) => apply(a, Number(b))),
      celFunc(name, [INT, DOUBLE], DOUBLE, (a, b) => apply(Number(a), b)),
    ]),
    celFunc('_%_', [DOUBLE, DOUBLE], DOUBLE, (a, b) => a % b),
    celFunc('abs', [DOUBLE], DOUBLE, Math.abs),
    celFunc('abs', [INT], INT, (a) => (a < 0n ? -a : a)),
    celMethod('sum', listType(DYN), [], DOUBLE, function () {
      let total = 0;
      for (const item of this) {
        if (typeof item !== 'number' && typeof item !== 'bigint') throw new Error('sum() takes a list of numbers');
        total += Number(item);
      }
      // So that amounts which add up to a limit on paper are not past it by a rounding error.
      return Number(total.toPrecision(15));
    }),
  ];
}

/** A date alone is its midnight in UTC. A time without a zone could be any of 26 hours, so it is refused. */
function asRfc3339(text: string): string {
  const [, day, time = '00:00', seconds = ':00', zone] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d))?$/i.exec(text) ?? [];
  const midnight = new Date(`${day}T00:00:00Z`);
  if (!day || !midnight.toJSON()?.startsWith(day))
    throw new Error(
      'timestamp() takes a date such as 2026-03-01, or a time with its zone such as 2026-03-01T09:00:00Z',
    );
  return `${day}T${time}${seconds}${zone?.toUpperCase().replace(/(?<=\d\d)(?=\d\d)/, ':') ?? 'Z'}`;
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

function offsetMs(at: number, zone: string): number {
  let offset = zone;
  if (!/^[+-]?\d\d:\d\d$/.test(zone)) {
    const format =
      zoneFormats.get(zone) ?? new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
    if (zoneFormats.size < 100) zoneFormats.set(zone, format);
    offset = format.format(at);
  }
  const [, sign, hours = 0, minutes = 0] = /([+-]?)(\d\d):(\d\d)/.exec(offset) ?? [];
  return (sign === '-' ? -60_000 : 60_000) * (60 * Number(hours) + Number(minutes));
}

/** The library reads a number as milliseconds, takes February 31, and is a day ahead in a zone's first hour. */
function times(cel: Library): CelFunc[] {
  const { celFunc, celMethod, CelScalar } = cel;
  const { DOUBLE, DYN, INT, STRING } = CelScalar;
  const { funcs } = cel.celEnv();
  function standard(name: string, given: CelValue): CelValue {
    const result = funcs.find(name)?.call(0, undefined, [given]);
    if (result === undefined || cel.isCelError(result)) throw new Error(result?.message ?? `${name}() failed`);
    return result;
  }
  const fromSeconds = (seconds: number | bigint) =>
    standard('timestamp', new Date(Number(seconds) * 1000).toISOString());
  // The library does not export the type.
  const [{ result: timestamp = DYN } = {}] = funcs.find('timestamp') ?? [];
  const inHours = (text: string) => text.replace(/(\d+(?:\.\d+)?)d/, (_, days) => `${24 * Number(days)}h`);
  return [
    celFunc('timestamp', [STRING], DYN, (text) => standard('timestamp', asRfc3339(text))),
    celFunc('timestamp', [INT], DYN, fromSeconds),
    celFunc('timestamp', [DOUBLE], DYN, fromSeconds),
    celFunc('duration', [STRING], DYN, (text) => standard('duration', inHours(text))),
    ...Object.entries(DATE_FIELDS).flatMap(([name, read]) => {
      function field(this: CelValue, zone = '00:00'): bigint {
        const at = Number(standard('int', this)) * 1000;
        return BigInt(read(new Date(at + offsetMs(at, zone))));
      }
      return [celMethod(name, timestamp, [], INT, field), celMethod(name, timestamp, [STRING], INT, field)];
    }),
  ];
}

export function ownFunctions(cel: Library): CelFunc[] {
  const { BOOL, DYN, STRING } = cel.CelScalar;
  const inScopes = (scope: string, scopes: CelValue) =>
    scopes === 'all' || (cel.isCelList(scopes) && [...scopes].includes(scope));
  return [...numbers(cel), ...times(cel), cel.celFunc(IN_SCOPES, [STRING, DYN], BOOL, inScopes)];
}
