import { asObject, isObject, spell } from '../json.js';

/** The member that holds each type of content. */
const PAYLOADS = new Map([
  ['text', 'text'],
  ['image', 'data'],
  ['audio', 'data'],
  ['resource_link', 'uri'],
]);

/** Why a result is no tool result in any revision of MCP. */
export function problemOfToolResult(result: unknown): string | undefined {
  if (!isObject(result)) return 'it is no object';
  if (!Array.isArray(result.content)) return 'it has no list of content';
  const index = result.content.map(asObject).findIndex((block) => {
    const payload =
      block.type === 'resource' ? asObject(block.resource).uri : block[PAYLOADS.get(spell(block.type)) ?? ''];
    return typeof payload !== 'string';
  });
  return index === -1 ? undefined : `content[${index}] is no content block`;
}
