import type { Entry } from '../../model/session.js';
import { asArray, asObject, asString, stringifyJson } from '../../text/json.js';
import type { Block } from '../api.js';
import { diffBlock, factsOf, jsonBlock, textBlock } from './text-blocks.js';

/** Formats that hold only pixels. SVG is markup, and is shown as text. */
const PIXEL_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** An image may be this many times as long as a text. */
const IMAGE_ALLOWANCE = 64;

/** The content of a message, a reported call or a result. It is as recorded, so any part may have any shape. */
export function contentBlocks(content: unknown, type: 'prose' | 'code', limit: number): Block[] {
  const parts = asArray(content);
  const most = Math.ceil(limit / 200);
  const blocks = parts.slice(0, most).map((part) => contentBlock(part, type, limit));
  return parts.length > most ? [...blocks, textBlock('prose', `and ${parts.length - most} more parts.`, 0)] : blocks;
}

function contentBlock(value: unknown, type: 'prose' | 'code', limit: number): Block {
  const outer = asObject(value);
  const part = outer.type === 'content' ? asObject(outer.content) : outer;
  const resource = asObject(part.resource);
  const { text, data, mimeType, newText } = part;
  if (part.type === 'text' && typeof text === 'string') return textBlock(type, text, limit);
  if (typeof resource.text === 'string') return textBlock('code', resource.text, limit, asString(resource.uri));
  if (part.type === 'resource_link') return { type: 'facts', facts: factsOf({ Link: asString(part.uri) }) };
  if (part.type === 'image' && typeof data === 'string' && PIXEL_TYPES.includes(asString(mimeType) ?? '')) {
    if (data.length > limit * IMAGE_ALLOWANCE) return { type: 'prose', text: 'A large image', cut: true };
    if (!/[^\w+/=]/.test(data)) return { type: 'image', url: `data:${mimeType};base64,${data}` };
  }
  if (part.type === 'diff' && typeof newText === 'string')
    return diffBlock(asString(part.oldText) ?? '', newText, limit, asString(part.path) ?? '');
  const patch = part.type === 'diff' ? asString(asObject(part.patch).text) : undefined;
  return patch === undefined ? jsonBlock(value, limit) : textBlock('diff', patch, limit);
}

/** What an entry shows in the conversation. */
export function entryBlocks(entry: Entry, limit: number): Block[] {
  const code = (text: string | null): Block[] => (text ? [textBlock('code', text, limit)] : []);
  const steps = (values: unknown[], stepOf: (value: Record<string, unknown>) => [unknown, unknown]): Block => ({
    type: 'steps',
    steps: values.slice(0, limit).map((value) => {
      const [state, text] = stepOf(asObject(value));
      return { state: wordsOf(state), text: wordsOf(text).slice(0, limit) };
    }),
  });
  switch (entry.kind) {
    case 'message':
      return contentBlocks(entry.content, 'prose', limit);
    case 'tool-call':
      return contentBlocks(entry.content, 'code', limit);
    case 'plan':
      return entry.text ? code(entry.text) : [steps(entry.entries, ({ status, content }) => [status, content])];
    case 'permission':
      return [steps(entry.options, ({ optionId, name }) => [optionId === entry.optionId ? 'chosen' : 'offered', name])];
    case 'file':
      return code(entry.content);
    case 'terminal':
      return [...code(entry.output), ...(entry.error ? [jsonBlock(entry.error, limit, 'Error')] : [])];
    case 'other':
      return [jsonBlock(entry.value, limit)];
    default:
      return [];
  }
}

/** A value that should be text, and may be anything. */
export function wordsOf(value: unknown): string {
  return value === undefined || value === null ? '' : (asString(value) ?? stringifyJson(value));
}
