// Opens a shell in which to follow docs/tutorial.md: a scratch home with a generated month, and `tare` on the PATH.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { generatedMonth, TARE } from './generated-month.js';

const { cwd, home, env } = generatedMonth();
const bin = join(home, 'bin');
mkdirSync(bin);
symlinkSync(TARE, join(bin, 'tare'));

console.log('A scratch home folder, with a generated month of Claude Code. `exit` removes it.');
const shellEnv = { ...env, PATH: `${bin}${delimiter}${process.env.PATH}`, PS1: 'practice$ ' };
process.exitCode = spawnSync('/bin/sh', { cwd, env: shellEnv, stdio: 'inherit' }).status ?? 1;
