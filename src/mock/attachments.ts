import { asNumber, asObject, asString, spell } from '../text/json.js';
import type { Attachment } from './state.js';

/** Describes the blocks of a prompt that are not text. Their content is in the prompt's row. */
export function attachmentsOf(prompt: unknown[]): Attachment[] {
  return prompt
    .map(asObject)
    .filter(({ type }) => type !== 'text')
    .map((block) => {
      const { uri, name, mimeType, size, text, data, blob } = { ...block, ...asObject(block.resource) };
      const content = asString(data ?? blob ?? text);
      const bytes = content === undefined ? asNumber(size) : Buffer.byteLength(content, text ? 'utf8' : 'base64');
      return { type: spell(block.type ?? null), name: asString(uri ?? name ?? mimeType) ?? '', bytes };
    });
}
