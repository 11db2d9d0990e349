// The files that a shell command names. This is a guess from its words: nothing is run, and nothing is looked up.
import { posix } from 'node:path';

const HERE_DOCUMENT = /<<-?\s*['"]?(\w+)['"]?([^\n]*)[\s\S]*?(?:\n\s*\1\b|$)/g;
const WORD = /"[^"]*"|'[^']*'|>>?|&&|[;|\n()]|[^\s;|&()<>"']+/g;
const READER = /^(?:cat|bat|head|tail|sed|nl|less|awk|wc|jq|yq|grep|rg|diff|type|Get-Content|git|perl|tee)$/;
/** Their first word that is no flag is a pattern or a program. */
const TAKES_PATTERN = /^(?:sed|awk|jq|yq|grep|rg|perl)$/;
const FILE =
  /^(?!-)[\p{L}\p{N}_@~./[\] +-]*(?:[\p{L}\p{N}_\]-]\.[A-Za-z][A-Za-z\d]{0,9}|(?:Make|Docker|Gem|Just)file)$/u;
const LONGEST_COMMAND = 20_000;

export function filesInCommand(command: string): { path: string; isEdit: boolean }[] {
  const files: { path: string; isEdit: boolean }[] = [];
  const words = command.slice(0, LONGEST_COMMAND).replace(HERE_DOCUMENT, '$2').match(WORD) ?? [];
  let folder = '.';
  let program: string | undefined;
  let edits = false;
  let awaitsPattern = false;
  for (const [i, written] of words.entries()) {
    const word = written.replace(/^["']|["']$/g, '');
    const isRedirected = words[i - 1]?.startsWith('>') === true;
    const path = /^[/~]/.test(word) ? word : posix.join(folder, word);
    if (/^(?:&&|[;|\n()]|do|then)$/.test(written)) program = undefined;
    else if (program === undefined) {
      if (/^\w+=/.test(word)) continue;
      program = posix.basename(word);
      edits = program === 'tee';
      awaitsPattern = TAKES_PATTERN.test(program);
    } else if (program === 'cd' && words[i - 1] === 'cd') folder = word.includes('$') ? folder : path;
    else if (word.startsWith('-')) edits ||= /^(?:sed|perl)$/.test(program) && /^-(?:\w?\w?i|-in-place)/.test(word);
    else if (awaitsPattern && !isRedirected) awaitsPattern = /^\d*$/.test(word);
    else if (word.length < 300 && FILE.test(word) && (isRedirected || READER.test(program))) {
      // A branch, a range of commits and a message look much like a file.
      const isGitsOwn = program === 'git' && /\.\.|\s|^origin\/|^user\./.test(word);
      if (!isGitsOwn) files.push({ path, isEdit: edits || isRedirected });
    }
  }
  return files;
}
