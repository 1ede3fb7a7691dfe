import { asObject, asString, isObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { asArguments, asValues } from '../arguments/values.js';
import type { ReportedCommand } from './profile.js';

/** A text of a report in which the agent may have put a tool's name. */
export interface Label {
  /** `profile` is the place that the agent is known to use. */
  field: 'profile' | 'name' | 'input' | 'meta' | 'title';
  text: string;
  /** The server that a field beside it names. */
  server: string | undefined;
  /** The report has a programmatic name, and this is only its display text, or what it asks about. */
  overruled: boolean;
}

/** An input that names a call, such as `{server, tool, arguments}`. */
export interface Envelope {
  tool: string;
  server: string | undefined;
  /** The input's members other than the tool and the server. */
  rest: unknown[];
}

export const MAX_LABEL_LENGTH = 200;
const MAX_META_DEPTH = 4;
/** Matches a line in backticks, behind a shell's prompt, or in the brackets of `Bash(…)`. */
const ALL_CODE = /^(?:`([^`]+)`|\$ (.+)|bash\((.+)\))$/i;
export const TOOL_KEY = /^(mcp_?)?(tool_?(name|id)?|name)$/i;
export const ARGUMENTS_KEY = /(arg(ument)?s|param(eter)?s|input)$/i;
/** Matches a name that says that it is a tool's, such as `mcp-tool:shipping/quote`, and so may be under any key. */
export const TOOL_ADDRESS = /^((?:mcp|tool)[\w-]{0,20}?)(?::|__)\S+$/i;
const SERVER_KEY = /^(mcp_?)?server_?(name|label)?$/i;
/** What lies under these is data, which can mention any tool. */
const PAYLOAD_KEY =
  /response|result|output|input|arg|param|query|match|content|delta|error|command|description|parent/i;

export function labelsOf({ names, titles, metas, entry }: Report): Label[] {
  const envelope = envelopeOf(entry.rawInput);
  const fromMeta = metas.flatMap((meta) => textsInMeta(meta, '', MAX_META_DEPTH));
  const server = envelope?.server ?? fromMeta.findLast(({ key }) => SERVER_KEY.test(key))?.text;
  const hasName = names.length > 0 || fromMeta.some(({ key }) => /tool_?name$/i.test(key));
  const label = (field: Label['field'], text: string, overruled: boolean): Label => ({
    field,
    text: text.slice(0, MAX_LABEL_LENGTH),
    server,
    overruled,
  });
  // Some agents make an id from the tool's name and a number.
  const inId = /^(mcp_.+)(?:__|[-:]\d+$)/.exec(entry.toolCallId.slice(0, MAX_LABEL_LENGTH))?.[1];
  const metaNames = fromMeta.filter(({ key }) => !SERVER_KEY.test(key));
  return [
    ...(envelope ? [label('input', envelope.tool, hasName && !envelope.rest.some(asValues))] : []),
    ...names.toReversed().map((name) => label('name', name, false)),
    ...metaNames
      .toReversed()
      .map(({ key, text }) =>
        TOOL_KEY.test(key) ? label('meta', text, false) : { ...label('meta', text, hasName), server: undefined },
      ),
    ...(inId === undefined ? [] : [label('meta', inId, hasName)]),
    ...titles.map((title) => label('title', splitTitle(title)[0], hasName)),
  ];
}

/** The name that an agent's code gives a tool, as against a title. */
export function programmaticNameOf({ names, metas }: Report): string | undefined {
  const inMeta = metas.flatMap((meta) => textsInMeta(meta, '', MAX_META_DEPTH));
  return names.at(-1) ?? inMeta.findLast(({ key }) => /tool_?(name)?$/i.test(key))?.text;
}

/** The title that looks most like a tool's name. */
export function nameInTitles({ titles }: Report): string | undefined {
  return titles.map((title) => splitTitle(title)[0]).find((head) => /^[\w.-]+$/.test(head)) ?? titles.at(-1);
}

/** A title as its name and the arguments that follow it, as in `quote(zone: local)` or `quote: {"zone":"local"}`. */
export function splitTitle(title: string): [name: string, rest: string] {
  if (title.startsWith('{')) return ['', title];
  const start = title.search(/\S\(|[:\s]\s?\{| \([^()]*[:=]/);
  if (start === -1) return [title, ''];
  const end = title[start + 1] === '(' && title[start] !== ' ' ? start + 1 : start;
  return [title.slice(0, end), title.slice(end).replace(/^[:\s]+/, '')];
}

/** A name alone could be an argument, so it needs a server beside it, or an object that can hold the arguments. */
export function envelopeOf(rawInput: unknown): Envelope | undefined {
  const members = Object.entries(asObject(rawInput));
  const find = (pattern: RegExp): string | undefined => asString(members.find(([key]) => pattern.test(key))?.[1]);
  const hasPlace = members.some(([key]) => ARGUMENTS_KEY.test(key));
  const [toolKey, named] =
    members.find(([key]) => TOOL_KEY.test(key)) ??
    members.find(([key, value]) => hasPlace && /_(id|name)$/.test(key) && TOOL_ADDRESS.test(asString(value) ?? '')) ??
    [];
  const [tool, server] = [asString(named), find(SERVER_KEY)];
  const isName = (key: string): boolean => key === toolKey || TOOL_KEY.test(key) || SERVER_KEY.test(key);
  const rest = members.filter(([key]) => !isName(key)).map(([, value]) => value);
  const isEnvelope =
    rest.some(hasPlace ? asArguments : asValues) ||
    (server !== undefined && (hasPlace || rest.every((value) => value === null)));
  return tool !== undefined && isEnvelope ? { tool, server, rest } : undefined;
}

/** `{mcpServer: {name}}` names a server as `{serverName}` does. */
function textsInMeta(value: unknown, key: string, depth: number): { key: string; text: string }[] {
  if (typeof value === 'string') return value.length <= MAX_LABEL_LENGTH ? [{ key, text: value }] : [];
  if (!isObject(value) || depth === 0) return [];
  if (SERVER_KEY.test(key)) return textsInMeta(value.name, key, 0);
  return Object.entries(value).flatMap(([inner, member]) => {
    const own = inner.slice(inner.lastIndexOf('/') + 1);
    return PAYLOAD_KEY.test(own) ? [] : textsInMeta(member, own, depth - 1);
  });
}

/** Any title may be words about a command. One that is all code, and not cut short, is the command itself. */
export function commandInTitle(title: string | null | undefined): ReportedCommand | undefined {
  const line = ALL_CODE.exec(title ?? '')
    ?.slice(1)
    .find(Boolean);
  return line === undefined || /…|\.\.\./.test(line) ? undefined : { line, source: 'title' };
}
