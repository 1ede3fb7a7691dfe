import { asObject, asString, isObject, type JsonObject } from '../json.js';

/** Every place in which an agent may have put a tool's name. */
export interface ReportedWords {
  names: string[];
  titles: string[];
  metas: JsonObject[];
  rawInput: unknown;
  /** The part of its id that an agent is known to make from the tool's name. */
  nameInId?: string | undefined;
}

export interface Label {
  field: 'name' | 'input' | 'meta' | 'title' | 'id';
  text: string;
  /** The server that a field beside it names. */
  server: string | undefined;
  /** The report has a programmatic name, and this is only its display text, or what it asks about. */
  overruled: boolean;
}

/** An input that holds a call, such as `{server, tool, arguments}`. */
export interface Envelope {
  tool: string | undefined;
  server: string | undefined;
  arguments: unknown;
}

const MAX_LABEL_LENGTH = 200;
const MAX_META_DEPTH = 4;
const TOOL_KEY = /^(mcp_?)?(tool_?(name|id)?|name)$/i;
const SERVER_KEY = /^(mcp_?)?server_?(name|label)?$/i;
const ARGUMENTS_KEY = /^(tool_?)?(arguments|args|input|params|parameters)$/i;
/** What lies under these is data, which can mention any tool. */
const PAYLOAD_KEY =
  /response|result|output|input|arg|param|query|match|content|delta|error|command|description|parent/i;

export function labelsOf({ names, titles, metas, rawInput, nameInId }: ReportedWords): Label[] {
  const envelope = envelopeOf(rawInput);
  const fromMeta = metas.flatMap((meta) => stringsIn(meta, '', MAX_META_DEPTH));
  const server = envelope?.server ?? fromMeta.findLast(({ key }) => SERVER_KEY.test(key))?.text;
  const hasName = names.length > 0 || fromMeta.some(({ key }) => /tool_?name$/i.test(key));
  const isOverruled = (field: Label['field'], text: string): boolean =>
    field === 'title'
      ? hasName || !(nameInId ?? text).includes(text.split(' ', 1)[0] ?? '')
      : field === 'input' && hasName && envelope?.arguments === undefined;
  const label = (field: Label['field'], text: string): Label => ({
    field,
    text: text.slice(0, MAX_LABEL_LENGTH),
    server,
    overruled: isOverruled(field, text),
  });
  const metaNames = fromMeta.filter(({ key }) => !SERVER_KEY.test(key));
  return [
    ...(envelope?.tool === undefined ? [] : [label('input', envelope.tool)]),
    ...names.toReversed().map((name) => label('name', name)),
    ...metaNames
      .toReversed()
      .map(({ key, text }) => ({ ...label('meta', text), server: TOOL_KEY.test(key) ? server : undefined })),
    ...titles.map((title) => label('title', splitTitle(title)[0])),
    ...(nameInId === undefined ? [] : [label('id', nameInId)]),
  ];
}

/** The programmatic name of a tool that is not a known one. */
export function ownNameOf({ names, titles, metas, nameInId }: ReportedWords): string | undefined {
  const inMeta = metas
    .flatMap((meta) => stringsIn(meta, '', MAX_META_DEPTH))
    .findLast(({ key }) => /tool_?(name)?$/i.test(key));
  const heads = titles.map((title) => splitTitle(title)[0]);
  return names.at(-1) ?? inMeta?.text ?? nameInId ?? heads.find((head) => /^[\w.-]+$/.test(head)) ?? titles.at(-1);
}

/** A title as its name and the arguments that follow it, as in `quote(zone: local)` or `quote: {"zone":"local"}`. */
export function splitTitle(title: string): [name: string, rest: string] {
  if (title.startsWith('{')) return ['', title];
  const start = title.search(/\S\(|[:\s]\s?\{| \([^()]*[:=]/);
  if (start === -1) return [title, ''];
  const end = title[start + 1] === '(' && title[start] !== ' ' ? start + 1 : start;
  return [title.slice(0, end), title.slice(end).replace(/^[:\s]+/, '')];
}

export function envelopeOf(rawInput: unknown): Envelope | undefined {
  const members = Object.entries(asObject(rawInput));
  const find = (pattern: RegExp): unknown => members.find(([key]) => pattern.test(key))?.[1];
  const tool = asString(find(TOOL_KEY));
  const server = asString(find(SERVER_KEY));
  const holdsArguments = members.some(([key]) => ARGUMENTS_KEY.test(key));
  const isBare = members.length === 1 && isObject(find(ARGUMENTS_KEY));
  if (!isBare && (tool === undefined || (!holdsArguments && (server === undefined || members.length > 2))))
    return undefined;
  return { tool, server, arguments: holdsArguments ? (find(ARGUMENTS_KEY) ?? {}) : undefined };
}

/** `{mcpServer: {name}}` names a server as `{serverName}` does. */
function stringsIn(value: unknown, key: string, depth: number): { key: string; text: string }[] {
  if (typeof value === 'string') return value.length <= MAX_LABEL_LENGTH ? [{ key, text: value }] : [];
  if (!isObject(value) || depth === 0) return [];
  if (SERVER_KEY.test(key)) return stringsIn(value.name, key, 0);
  return Object.entries(value).flatMap(([inner, member]) => {
    const own = inner.slice(inner.lastIndexOf('/') + 1);
    return PAYLOAD_KEY.test(own) ? [] : stringsIn(member, own, depth - 1);
  });
}
