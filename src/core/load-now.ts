/** Loads a dependency that most runs do not need, where the caller cannot wait for an `import()`. */
export const loadNow = <Exports>(name: string): Exports =>
  process.getBuiltinModule('node:module').createRequire(import.meta.url)(name);
