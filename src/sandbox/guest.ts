import { ExactNumber, type Json, parseJson } from '../core/json.ts';
import { libraryFor } from './library.ts';

export const CONSOLE_LIMITS = { lines: 200, characters: 8000 };
export const PROGRAM_FILE = 'program.js';

/** Values cross as JSON text. An integer that a double cannot hold is a BigInt in the guest, and crosses with this mark. */
const BIGINT = 'bigint:5d1c0e7a:';
const MARKED = new RegExp(`(?<!\\\\)"${BIGINT}(-?\\d+)"`, 'g');

const VALUES = `
  const mark = ${JSON.stringify(BIGINT)};
  const { parse, stringify } = JSON;
  const unmarked = (json) => (json?.includes(mark) ? json.replace(${MARKED}, '$1') : json);
  BigInt.prototype.toJSON = function () { return mark + this };
  JSON.stringify = (...given) => unmarked(stringify(...given));
  const wording = (error) => (error instanceof AggregateError ? [error, ...error.errors].join('; ') : String(error));
  const encode = (value, forPromise) =>
    stringify(value, (_, given) => {
      if (typeof given !== 'object') return given;
      const item = given instanceof Promise ? forPromise(given) : given;
      if (item instanceof Map) return Object.fromEntries(item);
      return item instanceof Set ? [...item] : item instanceof Error ? wording(item) : item;
    });
  const revive = (_, item) => (typeof item === 'string' && item.startsWith(mark) ? BigInt(item.slice(mark.length)) : item);
  const decode = (json) => (json.includes(mark) ? parse(json, revive) : parse(json));

  // A promise within the returned value would read as {}, so it is awaited.
  const encodeAwaited = async (value, known = new Map()) => {
    const open = [];
    const json = encode(value, (promise) => (known.has(promise) ? known.get(promise) : void open.push(promise)));
    if (open.length === 0) return json;
    await Promise.all(open.map(async (promise) => known.set(promise, await promise)));
    return encodeAwaited(value, known);
  };`;

const CONSOLE = `
  const show = (value) => {
    try {
      if (typeof value !== 'object' || value instanceof Error) return wording(value);
      return unmarked(encode(value, () => '[a promise that was not awaited]'));
    } catch {
      return String(value);
    }
  };
  let lines = 0;
  const write = (...values) => {
    if (lines++ > ${CONSOLE_LIMITS.lines}) return;
    const [first, ...rest] = values.map(show);
    const filled = typeof values[0] === 'string' ? first.replace(/%[sdifjoO]/g, (slot) => rest.shift() ?? slot) : first;
    host.write([filled, ...rest].join(' ').slice(0, ${CONSOLE_LIMITS.characters + 1}));
  };
  globalThis.console = new Proxy({}, { get: (_, name) => (name === 'assert' ? (holds, ...rest) => holds || write('Assertion failed:', ...rest) : write) });`;

const REQUESTS = `
  const waiting = new Map();
  let requests = 0;
  const send = (kind, target, json, take) => {
    waiting.set(requests, take);
    host.request(requests, kind, target, json);
    return requests++;
  };

  // A call's promise knows whether anything looked at it, and has no fields to read by mistake.
  const awaited = new WeakSet();
  class Call extends Promise {
    static [Symbol.species] = Promise;
    then(...takers) {
      awaited.add(this);
      return super.then(...takers);
    }
  }
  Object.setPrototypeOf(Call.prototype, new Proxy(Object.create(Promise.prototype), {
    get(promise, name, call) {
      if (typeof name === 'symbol' || name in promise || name === 'toJSON') return Reflect.get(promise, name, call);
      throw new TypeError('a call gives a promise. Await it first: (await call).' + name);
    },
  }));

  let unseen = [];
  const tell = (target, { message }) => write(target + ' failed, and the program did not wait for it: ' + message);
  const request = (kind, target, args) => {
    // Made now, so that its stack has the line of the call.
    const error = new Error();
    const call = new Call((resolve, reject) => {
      const json = encode(args ?? {}, () => {
        throw new TypeError('the arguments of ' + target + ' hold a promise. Await it first');
      });
      send(kind, target, json ?? 'null', (text, failed) => {
        if (!failed) return resolve(decode(text));
        error.message = parse(text);
        if (unseen) unseen.push([call, target, error]);
        else tell(target, error);
        reject(error);
      });
    });
    return call;
  };

  // Any path is a name: tools.server.tool, a wire name, or a tool whose own name has dots.
  const paths = new WeakSet();
  const at = (path) => {
    const call = (args, options) => request(options?.raw === true ? 'raw' : 'call', path.join('.'), args);
    const named = new Proxy(call, {
      get(_, name) {
        if (name === Symbol.toPrimitive) return () => ['tools', ...path].join('.');
        if (typeof name === 'symbol' || name === 'then' || name === 'toJSON') return undefined;
        return path.length > 1 && ['call', 'apply', 'bind'].includes(name) ? call[name] : at([...path, name]);
      },
      ownKeys() {
        throw new TypeError('a program cannot list tools. Find them with search_tools first');
      },
    });
    paths.add(named);
    return named;
  };

  Object.assign(globalThis, {
    tools: at([]),
    readResult: (handle) => request('read', String(handle?.handle ?? handle)),
    setTimeout: (work, ms, ...args) => 1 + send('sleep', '', String(Math.max(0, +ms || 0)), () => work(...args)),
    clearTimeout(id) {
      if (waiting.delete(id - 1)) host.cancel(id - 1);
    },
  });`;

/** Starts `program`, and gives the function that takes an answer. */
const START = String.raw`
  const enter = (main) => main(/^[^(]*\(\s*\{/.test(main) ? globalThis : globalThis.tools);
  program()
    .then((value) => (paths.has(value) ? String(value) : typeof value === 'function' ? enter(value) : value))
    .then(encodeAwaited)
    .then((json) => {
      for (const [call, target, error] of unseen) if (!awaited.has(call)) tell(target, error);
      unseen = undefined;
      host.returned(json);
    })
    .catch((error) => host.threw(show(error), String(error?.stack)));

  return (index, text, failed) => {
    const take = waiting.get(index);
    waiting.delete(index);
    try {
      take?.(text, failed);
    } catch (error) {
      host.threw(show(error), String(error?.stack));
    }
  };`;

/** The two scripts that the guest runs. The program's first line is the first line of its script. */
export const guestScripts = (body: string): { prelude: string; program: string } => ({
  prelude: `(host, program) => {${libraryFor(body)}${VALUES}${CONSOLE}${REQUESTS}${START}}`,
  program: `async () => {${body}\n}`,
});

export const toGuest = (value: Json): string =>
  JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    const original = this[key];
    return original instanceof ExactNumber && /^-?\d+$/.test(original.digits) ? BIGINT + original.digits : item;
  });

export const fromGuest = (json: string): Json => parseJson(json.replace(MARKED, '$1'));
