import { jsonParser, type Token } from 'stream-json/core/parser.js';
import { NOT_TEXT } from '../../../text/decode.js';
import { CUT_OFF, type ReadingJob } from '../stage.js';
import { noJson } from './fields.js';
import type { Log } from './log.js';

/** A value as compact JSON, with its numbers as they were written. */
export type DocumentPart = { kind: 'item'; json: string } | { kind: 'member'; key: string; json: string };

/** Each message of Zed and of acp-devtools has this key. Other JSON beside the document does not. */
const MESSAGE_KEY = /"_?direction"\s*:/;
const CLOSING_FENCE = /^[\r\n]```/;

const PUNCTUATION: Record<string, string> = { startObject: '{', endObject: '}', startArray: '[', endArray: ']' };

/**
 * Reads a file that is one JSON document, a part at a time: the items of its list, and its other members. The list is
 * the member `listKey`, or the document itself. Text may stand around the document, as in a pasted bug report.
 */
export async function* readJsonDocument(
  { input, start }: ReadingJob,
  log: Log,
  listKey?: string,
): AsyncGenerator<DocumentPart> {
  const parse = jsonParser({ streamValues: false });
  const splitter = new Splitter(listKey);
  let preamble = Math.max(0, input.headText.search(start));
  for await (const { text, garbled } of input.text()) {
    if (garbled) throw input.refusal(NOT_TEXT);
    // The parser refuses all of a piece that goes on after the document.
    for (const piece of text.slice(preamble).split(/(?=[\r\n]\S)/)) {
      if (splitter.done) {
        if (MESSAGE_KEY.test(piece)) throw input.refusal('it holds more than one document');
        continue;
      }
      if (CLOSING_FENCE.test(piece)) return log.lose(CUT_OFF);
      let tokens: Token[];
      try {
        const parsed = parse(piece);
        tokens = typeof parsed === 'symbol' ? [] : parsed.values;
      } catch (error) {
        throw input.refusal(noJson(error));
      }
      for (const token of tokens) {
        const part = splitter.add(token);
        if (part) yield part;
      }
    }
    preamble = Math.max(0, preamble - text.length);
  }
  if (!splitter.done) log.lose(CUT_OFF);
}

class Splitter {
  done = false;
  readonly #listKey: string | undefined;
  #depth = 0;
  /** How deep the parts lie: 2 within a list that is a member. */
  #level = 1;
  #key: string | undefined;
  #json = '';
  #needsComma = false;

  constructor(listKey: string | undefined) {
    this.#listKey = listKey;
  }

  add(token: Token): DocumentPart | undefined {
    const opens = token.name === 'startObject' || token.name === 'startArray';
    const closes = token.name === 'endObject' || token.name === 'endArray';
    const depth = closes ? --this.#depth : opens ? this.#depth++ : this.#depth;

    if (depth < this.#level) {
      this.done = depth === 0 && !opens;
      this.#level = 1;
    } else if (depth === 1 && token.name === 'keyValue') {
      this.#key = token.value;
    } else if (depth === 1 && token.name === 'startArray' && this.#key !== undefined && this.#key === this.#listKey) {
      this.#level = 2;
      this.#key = undefined;
    } else {
      this.#json += (this.#needsComma && !closes ? ',' : '') + textOf(token);
      this.#needsComma = !opens && token.name !== 'keyValue';
      if (this.#depth === this.#level) return this.#take();
    }
    return undefined;
  }

  #take(): DocumentPart {
    const [key, json] = [this.#key, this.#json];
    this.#json = '';
    this.#needsComma = false;
    return key === undefined ? { kind: 'item', json } : { kind: 'member', key, json };
  }
}

function textOf(token: Token): string {
  if (token.name === 'keyValue') return `${JSON.stringify(token.value)}:`;
  if (token.name === 'stringValue') return JSON.stringify(token.value);
  return 'value' in token ? String(token.value) : (PUNCTUATION[token.name] ?? '');
}
