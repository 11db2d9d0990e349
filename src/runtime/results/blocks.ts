// Which of a result's blocks count as its text. Images, audio and binary resources never do, and are never cut.
import { isObject, type JsonObject } from '../../core/json.ts';

/** More links than this are a listing, which a host shows to its model as text. */
const FEW_LINKS = 20;

export function textIn({ type, text, resource }: JsonObject): string | undefined {
  const found = type === 'resource' && isObject(resource) ? resource.text : type === 'text' ? text : undefined;
  return typeof found === 'string' ? found : undefined;
}

const isLink = ({ type }: JsonObject) => type === 'resource_link';
const isDocument = (block: JsonObject) => block.type === 'resource' && textIn(block) !== undefined;
const hasSeveralDocuments = (content: readonly JsonObject[]) => content.filter(isDocument).length > 1;

/** Each block's part of the text, if it has one. Where several resources have a part, each is led by its address. */
export function textsOf(content: readonly JsonObject[]): (string | undefined)[] {
  if (content.length <= 1) return content.map(textIn);
  const [labelled, listing] = [hasSeveralDocuments(content), content.filter(isLink).length > FEW_LINKS];
  return content.map((block) => {
    const { resource, uri, name, mimeType, description } = block;
    if (listing && isLink(block)) return `[${uri}] ${[name, mimeType, description].filter(Boolean).join('; ')}`;
    return labelled && isDocument(block) && isObject(resource) ? `[${resource.uri}]\n${resource.text}` : textIn(block);
  });
}

/** The blocks in their order, with `shown` in place of those that have text. An only text resource keeps its address. */
export function withText(content: readonly JsonObject[], shown: string): JsonObject[] {
  const [texts, labelled] = [textsOf(content), hasSeveralDocuments(content)];
  const first = texts.findIndex((text) => text !== undefined);
  const blocks = content.flatMap((block, i): JsonObject[] => {
    if (texts[i] === undefined) return [block];
    const kept =
      !labelled && isObject(block.resource) ? [{ ...block, resource: { ...block.resource, text: '…' } }] : [];
    return i === first ? [{ type: 'text', text: shown }, ...kept] : kept;
  });
  return first === -1 ? [{ type: 'text', text: shown }, ...blocks] : blocks;
}
