import type { Entry } from '../../model/session.js';
import { describeEntry } from '../../query/describe-entry.js';
import { asArray, asObject, asString } from '../../text/json.js';
import type { Block } from '../api.js';
import { diffBlock, factsOf, jsonBlock, jsonBlockIfAny, textBlock } from './text-blocks.js';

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
  if (entry.kind === 'message') return contentBlocks(entry.content, 'prose', limit);
  if (entry.kind === 'tool-call') return contentBlocks(entry.content, 'code', limit);
  if (entry.kind === 'plan' && entry.text) return [textBlock('code', entry.text, limit)];
  const { steps, text, value, error } = describeEntry(entry);
  const shownSteps = steps?.slice(0, limit).map((step) => ({ ...step, text: step.text.slice(0, limit) }));
  if (shownSteps) return [{ type: 'steps', steps: shownSteps }];
  if (value) return [jsonBlock(value, limit)];
  return [...(text ? [textBlock('code', text, limit)] : []), ...jsonBlockIfAny(error, limit, 'Error')];
}
