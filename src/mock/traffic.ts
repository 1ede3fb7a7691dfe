import { describeError } from '../model/error-words.js';
import { sessionIdOf, updateOf } from '../protocol/acp.js';
import type { Exchange, PairedFrame } from '../protocol/exchanges.js';
import type { Response } from '../protocol/message.js';
import { isNoMessage } from '../replay/peer.js';
import { TapsError } from '../text/errors.js';
import { asArray, asObject, asString, type JsonObject, stringifyJson } from '../text/json.js';
import { attachmentsOf } from './attachments.js';
import { type Excerpt, MAX_ROWS, type Part, type Row } from './state.js';

const SUMMARY_CHARACTERS = 300;
const START_CHARACTERS = 15_000;
const END_CHARACTERS = 5000;

/** The latest of what crossed between the mock agent and its client, as rows for the page. */
export class Traffic {
  readonly rows: Row[] = [];
  readonly #changed: () => void;
  readonly #untold = new Set<Row>();
  readonly #requests = new WeakMap<Exchange, Row>();
  readonly #wholeTexts = new WeakMap<Excerpt, string>();
  #count = 0;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  add(paired: PairedFrame): void {
    const { line } = paired.frame;
    const from = paired.frame.from === 'client' ? 'client' : 'agent';
    if (isNoMessage(paired)) this.#push({ from, name: 'no JSON-RPC', summary: line }, line);
    for (const step of paired.steps) {
      const session = sessionIdOf(step.message, step.exchange?.request);
      if (step.kind === 'response') {
        const summary = answerSummary(step.message);
        const row = step.exchange && this.#requests.get(step.exchange);
        if (row) this.#answer(Object.assign(row, { session }), step.message, line);
        else this.#push({ from, name: step.message.error ? 'error' : 'response', summary }, line);
        continue;
      }
      const { method, params } = step.message;
      const name = asString(updateOf(step.message).sessionUpdate) ?? method;
      const answer = step.kind === 'request' ? ({ status: 'waiting', summary: '' } as const) : undefined;
      const row = this.#push({ from, session, name, summary: summaryOf(params), answer }, line);
      if (step.kind === 'request') this.#requests.set(step.exchange, row);
    }
  }

  note(text: string, session?: string): void {
    this.#push({ from: 'note', session, name: 'note', summary: text }, text);
  }

  /** The rows that have changed since this was last called. */
  takeChanges(): Row[] {
    const rows = this.rows.filter((row) => this.#untold.has(row));
    this.#untold.clear();
    return rows;
  }

  wholeText(number: unknown, part: Part): string {
    const excerpt = this.rows.find((row) => row.number === number)?.parts[part];
    if (!excerpt) throw new TapsError('USAGE', 'That message is no longer kept.');
    return this.#wholeTexts.get(excerpt) ?? excerpt.start;
  }

  #answer(row: Row, response: Response, line: string): void {
    const { content, output } = asObject(response.result);
    const text = asString(content ?? output);
    row.answer = { status: response.error ? 'error' : 'answered', summary: brief(answerSummary(response)) };
    row.parts.answer = this.#excerptOf(line);
    if (text) row.parts.text = this.#excerptOf(text);
    this.#untold.add(row);
    this.#changed();
  }

  #excerptOf(text: string): Excerpt {
    const omitted = text.length - START_CHARACTERS - END_CHARACTERS;
    if (omitted <= 0) return { start: text, omitted: 0, end: '' };
    const excerpt = { start: text.slice(0, START_CHARACTERS), omitted, end: text.slice(-END_CHARACTERS) };
    this.#wholeTexts.set(excerpt, text);
    return excerpt;
  }

  #push(fields: Omit<Row, 'number' | 'at' | 'parts'>, message: string): Row {
    const parts = { message: this.#excerptOf(message) };
    const row = { ...fields, summary: brief(fields.summary), parts, number: ++this.#count, at: Date.now() };
    this.rows.push(row);
    if (this.rows.length > MAX_ROWS) this.rows.shift();
    this.#untold.add(row);
    this.#changed();
    return row;
  }
}

function brief(text: string): string {
  const start = text.slice(0, SUMMARY_CHARACTERS).replace(/\s+/g, ' ').trim();
  return text.length > SUMMARY_CHARACTERS ? `${start}…` : start;
}

function summaryOf(params: JsonObject): string {
  const subject = asObject(params.update ?? params.toolCall ?? params);
  const blocks = [...asArray(params.prompt), subject.content].flat();
  const texts = blocks.map((block) => asObject(block).text);
  const attached = attachmentsOf(asArray(params.prompt)).map(({ name }) => name);
  const steps = asArray(subject.entries ?? asObject(subject.plan).entries)
    .map((entry) => asObject(entry).content)
    .join(', ');
  const values = asArray(subject.configOptions).map((option) => asObject(option).currentValue);
  const { title, toolCallId, status, state, stopReason, path, command, args, terminalId, cwd } = subject;
  const setting = subject.currentModeId ?? subject.modeId ?? subject.value;
  const line = command === undefined ? (terminalId ?? cwd) : [command, ...asArray(args)].join(' ');
  const parts = [
    ...texts,
    ...attached,
    steps,
    title ?? toolCallId,
    status ?? state,
    stopReason,
    setting,
    ...values,
    path,
    line,
  ];
  return parts.filter((part) => typeof part === 'string' && part !== '').join(' · ');
}

function answerSummary({ result, error }: Response): string {
  if (error) return describeError(error);
  const { content, output, outcome, stopReason, sessionId, terminalId, exitCode, signal, protocolVersion } =
    asObject(result);
  const choice = asObject(outcome).optionId ?? asObject(outcome).outcome;
  const ending = typeof exitCode === 'number' ? `exit ${exitCode}` : signal;
  if (asObject(result).messageId) return 'accepted';
  const version = protocolVersion && `version ${protocolVersion}`;
  const said = asString(content ?? output ?? choice ?? stopReason ?? sessionId ?? terminalId ?? ending ?? version);
  return said ?? (Object.keys(asObject(result)).length === 0 ? 'done' : stringifyJson(result));
}
