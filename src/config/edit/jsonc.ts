import { type Node, parseTree, visit } from 'jsonc-parser';
import { type Json, stringifyJson } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { addMember, type Bracketed, dropMember } from './brackets.ts';
import { fitted, indentAt, type Key, lineEndOf, nested, type Span, type Syntax, splice } from './syntax.ts';

const spanOf = ({ offset, length }: Node): Span => [offset, offset + length];

/** Hundreds of edits may be made side by side to one text, so what was read of the last text is kept. */
function keepingLast<Value>(read: (text: string) => Value): (text: string) => Value {
  let last: { text: string; value: Value } | undefined;
  return (text) => {
    if (last?.text !== text) last = { text, value: read(text) };
    return last.value;
  };
}

const treeOf = keepingLast((text) => parseTree(text, [], { allowTrailingComma: true }));

const commentsOf = keepingLast((text) => {
  const comments: Span[] = [];
  visit(text, { onComment: (offset, length) => void comments.push([offset, offset + length]) });
  return comments;
});

const bracketed = (text: string, node: Node): Bracketed => ({
  span: spanOf(node),
  members: (node.children ?? []).map(spanOf),
  comments: commentsOf(text),
});

/** Of two equal keys the last counts, as in `JSON.parse`. */
const indexOf = ({ children = [] }: Node, key: Key): number =>
  typeof key === 'number' ? key : children.findLastIndex((property) => property.children?.[0]?.value === key);

/** The deepest value on the way to `keys`, and the keys that are left. */
function descend(node: Node, keys: readonly Key[]): [Node, readonly Key[]] {
  const member = keys[0] === undefined ? undefined : node.children?.[indexOf(node, keys[0])];
  const child = member?.type === 'property' ? member.children?.[1] : member;
  return child ? descend(child, keys.slice(1)) : [node, keys];
}

function serialize(value: Json, step: string): string {
  if (!step) return stringifyJson(value, 1).replace(/,\n */g, ', ').replace(/\n */g, '');
  return stringifyJson(value, 1).replace(/^ +/gm, (spaces) => step.repeat(spaces.length));
}

export const jsonc: Syntax = {
  parse: (text, path) => (treeOf(text) ? parseJsonFile(text, path) : {}),

  put(text, keys, value) {
    const root = treeOf(text);
    if (!root) {
      const gap = /[^\n]$/.test(text) ? lineEndOf(text) : '';
      return text + gap + fitted(text, `${serialize(nested(keys, value), '  ')}\n`);
    }
    const [first] = root.children ?? [];
    const step = first ? indentAt(text, first.offset) : '  ';
    const [node, rest] = descend(root, keys);
    const [key, ...inner] = rest;
    if (key === undefined || !node.children) {
      return splice(
        text,
        spanOf(node),
        fitted(text, serialize(nested(rest, value), step), indentAt(text, node.offset)),
      );
    }
    const label = typeof key === 'number' ? '' : `${JSON.stringify(key)}: `;
    const member = (onOwnLine: boolean) => label + serialize(nested(inner, value), onOwnLine ? step : '');
    return addMember(text, bracketed(text, node), member, step);
  },

  remove(text, keys) {
    const [root, key] = [treeOf(text), keys.at(-1)];
    if (!root || key === undefined) return text;
    const [parent] = descend(root, keys.slice(0, -1));
    const list = bracketed(text, parent);
    const rest = dropMember(text, list, indexOf(parent, key));
    const inside: Span = [list.span[0] + 1, list.span[1] - 1 + rest.length - text.length];
    return rest.slice(...inside).trim() === '' ? splice(rest, inside) : rest;
  },
};
