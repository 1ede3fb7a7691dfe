// Tells what each value of a message is, by the keys that lead to it.
import { type Span, walkJson } from '../../text/json-walk.js';
import { hidesShortNumbers, isPasswordName, isTellingName } from './names.js';

/**
 * `setting`: the value of a variable or a header. `pair`: one as `NAME=value`. `named`: under a telling key.
 * `word`: a word of the protocol. `label`: a name or a folder, which the recording shows in any case.
 */
export type Zone =
  | 'message'
  | 'payload'
  | 'schema'
  | 'table'
  | 'pair'
  | 'setting'
  | 'named'
  | 'url'
  | 'command'
  | 'argument'
  | 'base64'
  | 'word'
  | 'label';

export interface Place {
  zone: Zone;
  key: string | number;
  parent?: Place;
  /**
   * The place lies in a prompt, in arguments or in a result. These are evidence: a key named `env` in them is the
   * user's own.
   */
  inPayload: boolean;
  /** For an object, `name` is its member `name` or `key`. For a list, these two are its first and its latest text. */
  name?: string;
  latest?: string;
}

export interface PlacedValue extends Span {
  place: Place;
  /** The text that stands before this value in its list. */
  previous: string;
}

const PAYLOAD_KEYS = /^(?:arguments|content|messages|prompt|rawInput|rawOutput|structuredContent|toolResponse)$/;
const SCHEMA_KEYS = /^(?:input|output|requested)Schema$/;
const WORD_KEYS =
  /^(?:jsonrpc|method|type|sessionUpdate|status|kind|stopReason|role|mimeType|protocolVersion|outcome|optionId|id|sessionId|toolCallId|terminalId)$/;
const TABLE_KEYS = /^(?:env|headers)$/;
const PAYLOAD_TABLE_KEYS = /^(?:env|environment|headers|secrets|credentials?|auth)$/i;
const MAX_NAME = 200;

/** Visits the texts and numbers of a line, in order. Payloads and schemas are left out unless `isDeep`. */
export function visitValues(
  line: string,
  { isDeep, inPayload }: { isDeep: boolean; inPayload: boolean },
  visit: (value: PlacedValue) => void,
): void {
  walkJson<Place>(
    line,
    { zone: inPayload ? 'payload' : 'message', key: '', inPayload },
    {
      enter(parent, key) {
        const inPayload = parent.inPayload || (parent.zone === 'message' && PAYLOAD_KEYS.test(String(key)));
        const zone = zoneOf(parent, key, inPayload);
        return isDeep || (!inPayload && zone !== 'schema') ? { zone, key, parent, inPayload } : undefined;
      },
      leave(place, span) {
        const { parent, key } = place;
        if (span.kind === 'object' || span.kind === 'array') return;
        visit({ kind: span.kind, start: span.start, end: span.end, place, previous: parent?.latest ?? '' });
        if (!parent || (typeof key !== 'number' && !/^(?:name|key)$/i.test(key))) return;
        const text =
          span.kind === 'string' && span.end - span.start < MAX_NAME ? line.slice(span.start + 1, span.end - 1) : '';
        if (typeof key === 'number') parent.latest = text;
        if (key === 0 || typeof key === 'string') parent.name = text;
      },
    },
  );
}

/** The name of the variable, header or key that a value stands under. */
export function nameOf({ key, parent }: Place): string {
  const isInRow = parent?.zone === 'pair' || (typeof key === 'string' && /^value$/i.test(key));
  if (isInRow && parent?.name) return parent.name;
  return typeof key === 'string' && !isInRow ? key : parent ? nameOf(parent) : '';
}

/** Whether a value is the address of an entry of `mcpServers`, or a word of its command. */
export function isOfServer(place: Place): boolean {
  const entry = place.zone === 'argument' ? place.parent?.parent : place.parent;
  return !place.inPayload && entry?.parent?.key === 'mcpServers';
}

/** A number under a key such as `token` counts something. */
export function mayBeSecretNumber(place: Place, digits: string): boolean {
  if (place.zone !== 'named') return !place.inPayload;
  const name = nameOf(place);
  return hidesShortNumbers(name) ? digits.length >= 3 : digits.length >= 4 && isPasswordName(name);
}

function zoneOf(parent: Place, key: string | number, inPayload: boolean): Zone {
  const inList = typeof key === 'number';
  switch (parent.zone) {
    case 'schema':
      return 'schema';
    case 'setting':
      return parent.inPayload && !inList && isTellingName(key) ? 'named' : 'setting';
    case 'table':
      return inList ? 'pair' : 'setting';
    case 'pair':
      return key === 'value' || key === 1 ? 'setting' : 'word';
    case 'named':
      if (inList || key === 'value') return 'named';
      break;
    case 'command':
      if (inList) return 'argument';
  }
  if (inList) return inPayload ? 'payload' : 'message';
  if (SCHEMA_KEYS.test(key)) return 'schema';
  if ((inPayload ? PAYLOAD_TABLE_KEYS : TABLE_KEYS).test(key)) return 'table';
  if (isTellingName(/^value$/i.test(key) ? (parent.name ?? '') : key)) return 'named';
  if (/^(?:auth|tokens?|credentials?)$/i.test(String(parent.key)) && /^(?:key|access|refresh)$/.test(key))
    return 'named';
  if (key === 'data' || key === 'blob') return 'base64';
  if (inPayload) return key === 'type' ? 'word' : 'payload';
  if (key === 'command' || key === 'args') return 'command';
  if (/ur[li]$/i.test(key)) return 'url';
  if (key === 'name' || key === 'cwd') return 'label';
  return WORD_KEYS.test(key) ? 'word' : 'message';
}
