import { request } from './requests.ts';

const toolPaths = new WeakSet<object>();

/** Whether a value is `tools` or something below it. */
export const isToolPath = (value: unknown): boolean => typeof value === 'function' && toolPaths.has(value);

/** Any path is a name: `tools.server.tool`, a wire name, or a tool whose own name has dots. */
export function toolAt(path: string[]): object {
  const call = (args: unknown, options?: { raw?: unknown }) =>
    request(options?.raw === true ? 'raw' : 'call', path.join('.'), args);
  const tool = new Proxy(call, {
    get(_call, name) {
      if (name === Symbol.toPrimitive) return () => ['tools', ...path].join('.');
      if (typeof name === 'symbol' || name === 'then' || name === 'toJSON') return undefined;
      const isFunctionMethod = path.length > 1 && (name === 'call' || name === 'apply' || name === 'bind');
      return isFunctionMethod ? call[name] : toolAt([...path, name]);
    },
    ownKeys() {
      throw new TypeError('a program cannot list tools. Find them with search_tools first');
    },
  });
  toolPaths.add(tool);
  return tool;
}
