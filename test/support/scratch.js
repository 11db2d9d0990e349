import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { pathWithoutHosts } from './without-hosts.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TARE = join(ROOT, 'dist/tare.js');

/** Waits for a child to end, and gives its exit code and output. */
export function finished(child) {
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  return new Promise((done, fail) => child.on('error', fail).on('close', (code) => done({ code, ...output })));
}

/**
 * A project folder and a home folder for one test, with an environment that holds nothing of the machine's.
 * Both go, with each process started through them, when the test ends. Outside a test, pass `afterAll` or the like.
 */
export function scratch(whenDone = onTestFinished) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tare-test-')));
  const [dir, home] = [join(root, 'a project'), join(root, 'home')];
  for (const folder of [dir, home]) fs.mkdirSync(folder);
  const env = { PATH: pathWithoutHosts(root), HOME: home, NO_COLOR: '1' };
  const children = [];
  whenDone(() => {
    for (const child of children) child.kill('SIGKILL');
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });

  /** `~/` is the scratch home; any other path is in the project. */
  const path = (file) => (file.startsWith('~/') ? join(home, file.slice(2)) : resolve(dir, file));

  /** Text and bytes are written as they are, anything else as JSON, which is YAML too. */
  function write(file, content) {
    fs.mkdirSync(dirname(path(file)), { recursive: true });
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    fs.writeFileSync(path(file), raw ? content : JSON.stringify(content, null, 2));
    return path(file);
  }

  function launch(command, args, options = {}) {
    const child = spawn(command, args, { cwd: dir, ...options, env: { ...env, ...options.env } });
    child.stdin?.on('error', () => {});
    children.push(child);
    return child;
  }

  const start = (args, options) => launch(process.execPath, [TARE, ...args], options);

  function tare(args, { input = '', ...options } = {}) {
    const child = start(args, options);
    child.stdin.end(input);
    return finished(child);
  }

  async function json(args, options) {
    const { code, stdout, stderr } = await tare([...args, '--json'], options);
    if (code > 1) throw new Error(`exit ${code}: ${stderr}`);
    return JSON.parse(stdout);
  }

  const read = (file) => fs.readFileSync(path(file), 'utf8');
  return { root, dir, home, env, path, read, write, launch, start, tare, json };
}
