/** Whether a pattern matches all of a text. `*` stands for any run of characters, and nothing else is special. */
export function matchesGlob(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const [head = '', ...rest] = pattern.split('*');
  const tail = rest.pop() ?? '';
  if (!text.startsWith(head)) return false;
  let at = head.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return text.length - tail.length >= at && text.endsWith(tail);
}

/** Whether a list of ids, globs and `!` exclusions takes an id. An exclusion wins wherever it stands. */
export function matchesList(patterns: readonly string[], id: string): boolean {
  let included = false;
  for (const pattern of patterns) {
    if (!pattern.startsWith('!')) included ||= matchesGlob(pattern, id);
    else if (matchesGlob(pattern.slice(1), id)) return false;
  }
  return included;
}
