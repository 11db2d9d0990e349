import { type ChildProcess, spawn } from 'node:child_process';
import { Socket } from 'node:net';

// No handler runs when a process is killed outright, but its pipes close. This shell holds the other end of one,
// keeps the last list of process groups that it read, and ends them when the pipe does. On Linux it first looks
// for descendants that have only just made groups of their own.
const SCRIPT = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
walk() {
  for list in /proc/$1/task/*/children; do
    pids=; read -r pids < "$list"
    for pid in $pids; do groups="$groups $pid"; walk "$pid"; done
  done
}
for group in $groups; do walk "$group"; done
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 1
for group in $groups; do kill -s KILL -- "-$group"; done`;

const guarded = new Set<number>();
let reaper: ChildProcess | undefined;

function startReaper(): ChildProcess {
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'tare-reaper'], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: '/usr/bin:/bin' },
    cwd: '/',
    detached: true,
  });
  const forget = () => {
    if (reaper === child) reaper = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  child.stdin?.on('error', forget);
  if (child.stdin instanceof Socket) child.stdin.unref();
  return child;
}

/** Starts the reaper ahead of a server, so that the server is unguarded for as short a time as can be. */
export function prepareReaper(): void {
  if (process.platform !== 'win32') reaper ??= startReaper();
}

function tellReaper(): void {
  if (guarded.size > 0) prepareReaper();
  reaper?.stdin?.write(`${[...guarded].join(' ')}\n`);
  if (guarded.size > 0) return;
  reaper?.stdin?.end();
  reaper = undefined;
}

/** Has a process group ended when this process ends, in whatever way. */
export function guardGroup(group: number): void {
  guarded.add(group);
  tellReaper();
}

export function releaseGroup(group: number): void {
  if (guarded.delete(group)) tellReaper();
}
