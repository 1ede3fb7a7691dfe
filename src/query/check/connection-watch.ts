import type { PairedFrame } from '../../protocol/exchanges.js';
import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { describesHttp } from '../../protocol/http.js';
import { Handshake } from './handshake.js';
import { type CheckedMessage, checkedMessageOf, isMadeUp } from './message.js';
import { topicOf } from './repeats.js';
import type { Fault, Problem, Rule } from './rule.js';
import { isLogLine } from './rules/stdout-noise.js';

/** A noisy server can break one rule on every line. Beyond this many, only the first of each topic is kept. */
const MAX_KEPT = 100;

/** What one rule has found in the frames of one connection. */
interface Watch {
  rule: Rule;
  testFrame: ((paired: PairedFrame) => Problem[]) | undefined;
  testMessage: ((message: CheckedMessage) => Iterable<Problem>) | undefined;
  faults: (Fault & { count: number })[];
  /** The last fault that was kept of each topic. It counts those that were not. */
  latest: Map<string, { count: number }>;
}

/** Shows the frames of one connection to the rules that read frames or messages. */
export class ConnectionWatch {
  readonly handshake: Handshake;
  readonly #watches: Watch[];
  /** Some frame may have been a message, or have held more, than we can read in it. */
  #hasUnreadFrame = false;

  constructor(connection: Connection, rules: Rule[]) {
    this.handshake = new Handshake(connection);
    this.#watches = rules
      .filter((rule) => rule.watchFrames || (rule.watchMessages && rule.sections?.[connection.protocol]))
      .map((rule) => ({
        rule,
        testFrame: rule.watchFrames?.(this.handshake),
        testMessage: rule.watchMessages?.(this.handshake),
        faults: [],
        latest: new Map(),
      }));
  }

  add(paired: PairedFrame): void {
    const { frame, steps, unreadable } = paired;
    for (const step of steps) this.handshake.add(step, frame);
    const messages = steps.map((step) => checkedMessageOf(step, frame, this.handshake));
    const isTrusted = !isMadeUp(frame);
    this.#hasUnreadFrame ||=
      (unreadable && !isLogLine(paired, this.handshake.connection)) || (!isTrusted && !describesHttp(frame));
    for (const watch of this.#watches) {
      const { testFrame, testMessage } = watch;
      if (testFrame) for (const problem of testFrame(paired)) this.#keep(watch, problem, frame.number);
      if (!testMessage) continue;
      for (const message of messages)
        for (const problem of testMessage(message)) if (isTrusted) this.#keep(watch, problem, frame.number);
    }
  }

  faultsOf(id: string): Fault[] {
    const watch = this.#watches.find(({ rule }) => rule.id === id);
    const lacksFrames = !hasWholeSessions(this.handshake.connection) || (this.#hasUnreadFrame && watch?.testMessage);
    return !watch || (watch.rule.needsEveryFrame && lacksFrames) ? [] : watch.faults;
  }

  #keep({ faults, latest }: Watch, problem: Problem, frame: number): void {
    const details = typeof problem === 'string' ? { message: problem } : problem;
    const topic = details.topic ?? topicOf(details.message);
    const counter = latest.get(topic) ?? (latest.size < MAX_KEPT ? undefined : faults.at(-1));
    if (counter && faults.length >= MAX_KEPT) {
      counter.count++;
      return;
    }
    const fault = { frame, connection: this.handshake.connection.id, call: null, count: 1, ...details };
    faults.push(fault);
    latest.set(topic, fault);
  }
}
