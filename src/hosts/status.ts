// A status line starts on each message, so this loads nothing of the registry. One host has such a line today.
export { claudeCodeStatus as readStatus } from './claude-code/status.ts';
