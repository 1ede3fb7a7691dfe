import { describeError } from '../model/error-words.js';
import type { Exchange, PairedFrame } from '../protocol/exchanges.js';
import type { Response } from '../protocol/message.js';
import { asArray, asObject, asString, type JsonObject, stringifyJson } from '../text/json.js';
import { MAX_ROWS, type Row } from './state.js';

const SUMMARY_CHARACTERS = 300;
const BODY_CHARACTERS = 20_000;

/** The latest of what crossed between the mock agent and its client, as rows for the page. */
export class Traffic {
  readonly rows: Row[] = [];
  readonly #tell: (rows: Row[]) => void;
  readonly #untold = new Set<Row>();
  readonly #requests = new WeakMap<Exchange, Row>();
  #count = 0;

  constructor(tell: (rows: Row[]) => void) {
    this.#tell = tell;
  }

  add({ frame, steps, unreadable }: PairedFrame): void {
    const { line } = frame;
    const from = frame.from === 'client' ? 'client' : 'agent';
    const body = line.length > BODY_CHARACTERS ? `${line.slice(0, BODY_CHARACTERS)}…` : line;
    if (unreadable) this.#push({ from, name: 'no JSON-RPC', summary: line, body });
    for (const step of steps) {
      if (step.kind === 'response') {
        const row = step.exchange && this.#requests.get(step.exchange);
        if (!row) continue;
        const { content, output } = asObject(step.message.result);
        const text = asString(content ?? output)?.slice(0, BODY_CHARACTERS);
        const summary = brief(answerSummary(step.message));
        row.answer = { status: step.message.error ? 'error' : 'answered', summary, body, text };
        this.#changed(row);
        continue;
      }
      const { method, params } = step.message;
      const name = (method === 'session/update' && asString(asObject(params.update).sessionUpdate)) || method;
      const answer = step.kind === 'request' ? ({ status: 'waiting', summary: '', body: '' } as const) : undefined;
      const row = this.#push({ from, name, summary: summaryOf(params), body, answer });
      if (step.kind === 'request') this.#requests.set(step.exchange, row);
    }
  }

  note(text: string): void {
    this.#push({ from: 'note', name: 'note', summary: text, body: text });
  }

  /** A turn that is played with no pauses reaches the page as one event, and not as thousands. */
  #changed(row: Row): void {
    this.#untold.add(row);
    if (this.#untold.size > 1) return;
    setImmediate(() => {
      if (this.#untold.size > 0) this.#tell([...this.#untold].slice(-MAX_ROWS));
      this.#untold.clear();
    });
  }

  #push(fields: Omit<Row, 'number' | 'at'>): Row {
    const row = {
      ...fields,
      summary: brief(fields.summary),
      number: ++this.#count,
      at: Date.now(),
    };
    this.rows.push(row);
    if (this.rows.length > MAX_ROWS) this.rows.shift();
    this.#changed(row);
    return row;
  }
}

function brief(text: string): string {
  return text.slice(0, SUMMARY_CHARACTERS).replace(/\s+/g, ' ').trim();
}

function summaryOf(params: JsonObject): string {
  const subject = asObject(params.update ?? params.toolCall ?? params);
  const texts = [...asArray(params.prompt), subject.content].map((block) => asObject(block).text);
  const steps = asArray(subject.entries)
    .map((entry) => asObject(entry).content)
    .join(', ');
  const { title, toolCallId, status, currentModeId, modeId, path, command, args, terminalId, cwd } = subject;
  const line = command === undefined ? (terminalId ?? cwd) : [command, ...asArray(args)].join(' ');
  const parts = [...texts, steps, title ?? toolCallId, status, currentModeId ?? modeId, path, line];
  return parts.filter((part) => typeof part === 'string' && part !== '').join(' · ');
}

function answerSummary({ result, error }: Response): string {
  if (error) return describeError(error);
  const { content, output, outcome, stopReason, sessionId, terminalId, exitCode, signal, protocolVersion } =
    asObject(result);
  const choice = asObject(outcome).optionId ?? asObject(outcome).outcome;
  const ending = typeof exitCode === 'number' ? `exit ${exitCode}` : signal;
  const version = protocolVersion && `version ${protocolVersion}`;
  const said = asString(content ?? output ?? choice ?? stopReason ?? sessionId ?? terminalId ?? ending ?? version);
  return said ?? (Object.keys(asObject(result)).length === 0 ? 'done' : stringifyJson(result));
}
