import { parentPort, workerData } from 'node:worker_threads';
import release from '@jitl/quickjs-wasmfile-release-sync';
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSHandle } from 'quickjs-emscripten-core';
import { messageOf } from '../core/errors.ts';
import { PROGRAM_FILE } from './crossing.ts';
import type { FromWorker, WorkerInput, WorkerReply } from './messages.ts';
import { compute } from './platform.ts';

// Node's types leave WebAssembly to the DOM's.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer } };

const PAGE_BYTES = 65_536;
/** What the engine itself starts with, before the program has used any. */
const ENGINE_BYTES = 16 * 1024 * 1024;
const STACK_BYTES = 1024 * 1024;
/** Each look at the clock moves it a little, so that a loop that waits for a time ends. */
const TICK_MS = 0.001;

const { prelude, program, startedAt, memoryBytes }: WorkerInput = workerData;
const post = (message: FromWorker) => void parentPort?.postMessage(message);

// The engine's own limit misses some allocations, so its whole memory is capped.
const wasmMemory = new WebAssembly.Memory({
  initial: ENGINE_BYTES / PAGE_BYTES,
  maximum: (ENGINE_BYTES + memoryBytes) / PAGE_BYTES,
});
// Its types describe its CommonJS form, which has one more `default`.
const variant = 'default' in release ? release.default : release;
const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }));

// The guest's Date and the seed of its Math.random both come from here, so a replay sees what the first run saw.
let now = startedAt;
let looks = 0;
Date.now = () => now + Math.floor(looks++ * TICK_MS);

const runtime = engine.newRuntime({ maxStackSizeBytes: STACK_BYTES });
const guest = runtime.newContext();
const text = (handle: QuickJSHandle) => guest.getString(handle);

const host = guest.newObject();
const offer = (name: string, send: (...handles: QuickJSHandle[]) => QuickJSHandle | undefined) =>
  guest.setProp(host, name, guest.newFunction(name, send));
offer('request', (index, kind, target, args) =>
  post({ type: 'request', index: guest.getNumber(index), kind: text(kind), target: text(target), args: text(args) }),
);
offer('cancel', (index) => post({ type: 'cancel', index: guest.getNumber(index) }));
offer('compute', (request) => guest.newString(compute(text(request))));
offer('write', (line) => post({ type: 'console', line: text(line) }));
offer('returned', (json) => post({ type: 'returned', json: guest.typeof(json) === 'string' ? text(json) : undefined }));
offer('threw', (message, stack) => post({ type: 'threw', message: text(message), stack: text(stack) }));

/** Does something in the guest, and all that follows from it. */
function step(work: () => void): void {
  try {
    work();
    runtime.executePendingJobs().unwrap();
  } catch (error) {
    const isFull = wasmMemory.buffer.byteLength > memoryBytes;
    post({ type: 'threw', message: isFull ? 'out of memory' : messageOf(error), stack: '' });
  }
  post({ type: 'idle' });
}

step(() => {
  const start = guest.evalCode(prelude, 'prelude.js').unwrap();
  const body = guest.evalCode(program, PROGRAM_FILE).unwrap();
  const deliver = guest.callFunction(start, guest.undefined, host, body).unwrap();
  parentPort?.on('message', ({ index, at, text: given, failed }: WorkerReply) =>
    step(() => {
      [now, looks] = [Math.max(at, Date.now()), 0];
      const handles = [guest.newNumber(index), guest.newString(given)];
      guest.callFunction(deliver, guest.undefined, ...handles, failed ? guest.true : guest.false).unwrap();
      for (const handle of handles) handle.dispose();
    }),
  );
});
