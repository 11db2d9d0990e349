import { createRequire } from 'node:module';

/** Says how to install the optional package that runs local models; undefined where it is there. */
export function missingRuntime(): string | undefined {
  try {
    createRequire(import.meta.url).resolve('onnxruntime-web');
    return undefined;
  } catch {
    return 'a local model needs onnxruntime-web beside tare: `npm install -g onnxruntime-web`, without -g where tare is in a project';
  }
}
