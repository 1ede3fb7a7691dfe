import { diffArrays, structuredPatch } from 'diff';
import type { Entry } from '../../model/session.js';
import { describeEntry } from '../../query/describe-entry.js';
import { indentJson } from '../../text/indent-json.js';
import { asArray, asObject, asString, canonicalJson, type JsonObject, spell, stringifyJson } from '../../text/json.js';
import type { Block, Fact, TextBlock } from '../api.js';

/** Formats that hold only pixels. SVG is markup, and is shown as text. */
const PIXEL_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** An image may be this many times as long as a text. */
const IMAGE_ALLOWANCE = 64;

/** Comparing two long texts that share little could take minutes. */
const DIFF_LIMITS = { timeout: 200 };

const LONG_JSON = 1_000_000;
const longTexts = new WeakMap<object, string>();

/** The JSON of a recorded value, which never changes. That of a huge one is kept: it takes seconds to make. */
export function jsonOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return stringifyJson(value ?? null);
  const text = longTexts.get(value) ?? stringifyJson(value);
  if (text.length > LONG_JSON) longTexts.set(value, text);
  return text;
}

export function textBlock(type: TextBlock['type'], text: string, limit: number, title?: string): TextBlock {
  return { type, title, text: text.slice(0, limit), cut: text.length > limit };
}

export function jsonBlock(value: unknown, limit: number, title?: string): TextBlock {
  return textBlock('json', indentJson(jsonOf(value), limit), limit, title);
}

export function jsonBlockIfAny(value: unknown, limit: number, title: string): TextBlock[] {
  return value === null || value === undefined ? [] : [jsonBlock(value, limit, title)];
}

/** Two values with their keys in the same order, and the lines that differ marked in each. */
export function comparedBlocks(values: [unknown, unknown], limit: number, title: string): [TextBlock, TextBlock] {
  const blockOf = (side: 0 | 1): TextBlock =>
    textBlock('json', indentJson(canonicalJson(values[side]), limit), limit, title);
  const linesOf = ({ text }: TextBlock): string[] => text.split('\n').map((line) => line.replace(/,$/, ''));
  const [first, second] = [blockOf(0), blockOf(1)];
  const changes = diffArrays(linesOf(first), linesOf(second), DIFF_LIMITS) ?? [];
  const marked = (others: 'added' | 'removed'): number[] =>
    changes
      .flatMap((change) => (change[others] ? [] : change.value.map(() => change.added || change.removed)))
      .flatMap((differs, line) => (differs ? [line] : []));
  return [
    { ...first, marked: marked('added') },
    { ...second, marked: marked('removed') },
  ];
}

export function diffBlock(before: string, after: string, limit: number, path: string): TextBlock {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, ...DIFF_LIMITS });
  if (!patch) return textBlock('code', after, limit, `${path} (the new text; too much changed for a diff)`);
  const lines = patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines.filter((line) => !line.startsWith('\\') || before.endsWith('\n') !== after.endsWith('\n')),
  ]);
  return textBlock('diff', lines.join('\n') || ' (no change)', limit, path);
}

export function hexBlock(bytes: Uint8Array, limit: number, title: string): TextBlock {
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
  const count = Math.min(Math.ceil(bytes.length / 16), Math.ceil(limit / 64));
  const lines = Array.from({ length: count }, (_, line) => {
    const part = [...bytes.subarray(line * 16, line * 16 + 16)];
    const letters = part.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : '.')).join('');
    const pairs = part.map((byte, index) => hex(byte, 2) + (index % 2 ? ' ' : '')).join('');
    return `${hex(line * 16, 6)} ${pairs.padEnd(40)}${letters}`;
  });
  return { type: 'code', title, text: lines.join('\n'), cut: count * 16 < bytes.length };
}

/** A list of facts, without those that have no value. */
export function factsOf(values: JsonObject): Fact[] {
  return Object.entries(values).flatMap(([name, value]): Fact[] =>
    value || value === 0 ? [[name, spell(value).slice(0, 2000)]] : [],
  );
}

/** The content of a message, a reported call or a result. It is as recorded, so any part may have any shape. */
function contentBlocks(content: unknown, type: 'prose' | 'code', limit: number): Block[] {
  const parts = asArray(content);
  const most = Math.ceil(limit / 200);
  const blocks = parts.slice(0, most).map((part) => contentBlock(part, type, limit));
  return parts.length > most ? [...blocks, textBlock('prose', `and ${parts.length - most} more parts.`, 0)] : blocks;
}

/** The members of a part that `contentBlock` shows. */
const SHOWN_MEMBERS = new Map<unknown, string[]>([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name', 'title', 'description', 'mimeType', 'size']],
  ['diff', ['path', 'oldText', 'newText', 'patch']],
  ['resource', ['resource']],
]);

/** A call's content, each part followed by what else it holds, such as its annotations and `_meta`. */
export function wholeContentBlocks(content: unknown, limit: number): Block[] {
  const parts = asArray(content);
  return contentBlocks(parts, 'code', limit).flatMap((block, index) => {
    const part = partOf(parts[index]);
    const shown = SHOWN_MEMBERS.get(part.type);
    if (!shown || block.type === 'json') return block;
    const rest = Object.fromEntries(Object.entries(part).filter(([key]) => key !== 'type' && !shown.includes(key)));
    const { text, uri, ...ofResource } = asObject(part.resource);
    const others = unlessEmpty({ ...rest, ...(unlessEmpty(ofResource) && { resource: ofResource }) });
    return [block, ...jsonBlockIfAny(others, limit, 'Also in this part')];
  });
}

export function unlessEmpty(members: object | undefined): object | undefined {
  return members && Object.keys(members).length > 0 ? members : undefined;
}

/** A report wraps the parts that a result has bare. */
function partOf(value: unknown): JsonObject {
  const outer = asObject(value);
  return outer.type === 'content' ? asObject(outer.content) : outer;
}

function linkBlock({ uri, name, title, description, mimeType, size }: JsonObject): Block {
  const facts = factsOf({ Link: uri, Name: name, Title: title, About: description, Type: mimeType, Size: size });
  return { type: 'facts', facts };
}

function contentBlock(value: unknown, type: 'prose' | 'code', limit: number): Block {
  const part = partOf(value);
  const resource = asObject(part.resource);
  const { text, data, mimeType, newText } = part;
  if (part.type === 'text' && typeof text === 'string') return textBlock(type, text, limit);
  if (typeof resource.text === 'string') return textBlock('code', resource.text, limit, asString(resource.uri));
  if (part.type === 'resource_link') return linkBlock(part);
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
