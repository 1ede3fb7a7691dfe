import { asObject, isObject, spell } from '../../text/json.js';

/** The texts that each type of content must have. */
const REQUIRED = new Map([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['audio', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name']],
]);

/** Why a result is no tool result in any revision of MCP. */
export function problemOfToolResult(result: unknown): string | undefined {
  if (!isObject(result)) return 'it is no object';
  if (!Array.isArray(result.content)) return 'it has no list of content';
  const index = result.content.findIndex((block) => !isContentBlock(block));
  return index === -1 ? undefined : `content[${index}] is no content block`;
}

function isContentBlock(block: unknown): boolean {
  const hasTexts = (value: unknown, keys: string[] | undefined): boolean =>
    keys?.every((key) => typeof asObject(value)[key] === 'string') ?? false;
  const { type, resource } = asObject(block);
  if (type === 'resource') return hasTexts(resource, ['uri', 'text']) || hasTexts(resource, ['uri', 'blob']);
  return hasTexts(block, REQUIRED.get(spell(type)));
}
