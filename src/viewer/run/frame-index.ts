import { describeFrame, type FrameFilter, matchesFrame } from '../../model/frame-filter.js';
import type { PairedFrame } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import { describesHttp } from '../../protocol/http.js';
import { readMessages } from '../../protocol/message.js';
import { asObject, asString, isObject, stringifyJson } from '../../text/json.js';
import type { Row } from '../api.js';

/** Reads frames by their numbers. */
export type ReadFrames = (numbers: number[]) => Iterable<Frame>;

/** What many frames have in common: all that a filter looks at, save for their text. */
interface Shape {
  /** The first frame of this shape. */
  example: PairedFrame;
  label: string;
  failed: boolean;
}

interface Search {
  hits: number[];
  /** How many frames have been looked at. */
  covered: number;
}

const SEARCH_SLICE_MS = 40;
const SEARCH_BATCH = 1000;
const MAX_PARSED = 50_000;
export const SUMMARY_LENGTH = 240;

/** A few bytes for each frame of a run, enough to list and filter them. Their text stays where it is stored. */
export class FrameIndex {
  readonly read: ReadFrames;
  readonly methods = new Set<string>();
  stderrCount = 0;
  readonly #shapes = new Map<string, Shape>();
  readonly #shapeOf: Shape[] = [];
  /** Leads from the frame of a request to that of its response, and back. */
  readonly #partners = new Map<number, number>();
  #search: [grep: string, Search] | undefined;

  constructor(read: ReadFrames) {
    this.read = read;
  }

  get count(): number {
    return this.#shapeOf.length;
  }

  add(paired: PairedFrame): void {
    const { frame, steps } = paired;
    const methods = steps.map((step) => (step.kind === 'response' ? step.exchange?.request : step.message)?.method);
    const [step] = steps;
    const update = step?.kind === 'notification' && asString(asObject(step.message.params.update).sessionUpdate);
    const failed = step?.kind === 'response' && step.message.error !== null;
    const key = `${frame.connection}\0${frame.from}\0${step?.kind}\0${update}\0${failed}\0${methods.join('\0')}`;
    let shape = this.#shapes.get(key);
    if (!shape) {
      const { kind, method, answers } = describeFrame(paired);
      const label = kind === 'response' ? `↳ ${answers ?? 'response'}` : update || method || '';
      shape = { example: paired, label, failed };
      this.#shapes.set(key, shape);
      for (const name of methods) if (name) this.methods.add(name);
    }
    this.#shapeOf.push(shape);
    if (frame.from === 'stderr') this.stderrCount++;
    if (step?.kind === 'response' && step.exchange)
      this.#partners.set(frame.number, step.exchange.frame).set(step.exchange.frame, frame.number);
  }

  connectionOf(number: number): string | undefined {
    return this.#shapeOf[number - 1]?.example.frame.connection;
  }

  partnerOf(number: number): number | undefined {
    return this.#partners.get(number);
  }

  /** Searches on for a moment, so that a long search never holds up anything else. */
  search(grep: string): Search {
    if (this.#search?.[0] !== grep) this.#search = [grep, { hits: [], covered: 0 }];
    const [, search] = this.#search;
    const until = performance.now() + SEARCH_SLICE_MS;
    while (search.covered < this.count && performance.now() < until) {
      const numbers = range(search.covered + 1, Math.min(SEARCH_BATCH, this.count - search.covered));
      for (const frame of this.read(numbers))
        if (matchesFrame({ frame, steps: [], unreadable: false }, { grep })) search.hits.push(frame.number);
      search.covered += numbers.length;
    }
    return search;
  }

  /** Tells which frames a filter selects, by asking it once about each shape. */
  selector(filter: Pick<FrameFilter, 'from' | 'method'>, connections?: string[]): (number: number) => boolean {
    const selected = new Set<Shape | undefined>(
      [...this.#shapes.values()].filter(
        ({ example }) => matchesFrame(example, filter) && (connections?.includes(example.frame.connection) ?? true),
      ),
    );
    return (number) => selected.has(this.#shapeOf[number - 1]);
  }

  /** With `grep`, a long line is shown from near its first match. */
  describe(frame: Frame, grep = ''): Pick<Row, 'label' | 'summary' | 'status'> {
    const { label = '', failed } = this.#shapeOf[frame.number - 1] ?? {};
    const { line } = frame;
    const match = grep ? line.toLowerCase().indexOf(grep.toLowerCase()) : -1;

    const text =
      match > 40 ? `…${line.slice(match - 20, match + SUMMARY_LENGTH)}` : match === -1 ? payloadOf(frame) : line;
    return {
      label: describesHttp(frame) ? 'HTTP' : label.slice(0, SUMMARY_LENGTH),
      summary: text.slice(0, SUMMARY_LENGTH),
      status: failed ? 'error' : frame.cut ? 'cut' : null,
    };
  }
}

/** The body of a short message, without the parts that its row shows in other columns. */
function payloadOf(frame: Frame): string {
  const [message, ...others] = frame.line.length > MAX_PARSED ? [] : readMessages(frame).messages;
  if (!message || others.length > 0) return frame.line;
  const body =
    message.kind === 'response' ? (message.error ?? message.result) : (message.params.update ?? message.params);
  if (!isObject(body)) return stringifyJson(body ?? null);
  const { sessionUpdate, _meta, ...rest } = body;
  return stringifyJson({ ...rest, _meta });
}

export function range(first: number, count: number): number[] {
  return Array.from({ length: Math.max(0, count) }, (_, index) => first + index);
}
