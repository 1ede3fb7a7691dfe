import type { Connection, Frame } from '../protocol/frame.js';
import { excerpt } from '../text/text.js';
import type { Turn } from './session.js';

const LINES_KEPT = 5;
/** A host ends its agents and servers with these as a matter of course. A shell passes them on as 128 and more. */
const STOP_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM', 'SIGPIPE'];
const STOP_CODES = [0, 129, 130, 141, 143];

/** A client sees a process's output end before the tap has seen the process end. */
export const EXIT_DELAY_MS = 2000;

/** Keeps the last lines that each connection's process wrote to stderr, to say how it ended. */
export class Endings {
  readonly #lines = new Map<string, string[]>();

  add({ connection, from, line }: Frame): void {
    // The frames of a stack would push out the error above them.
    if (from !== 'stderr' || /^\s*$|^\s+at /.test(line)) return;
    const earlier = this.#lines.get(connection) ?? [];
    this.#lines.set(connection, [...earlier.slice(1 - LINES_KEPT), line.slice(0, 300).trim()]);
  }

  /** Says how a process ended: `exited with 7 before it had answered; its last stderr: FATAL`. */
  describe({ id, exitCode, signal }: Connection, when: string): string {
    const how = signal ? `died of ${excerpt(signal)}` : exitCode === null ? 'ended' : `exited with ${exitCode}`;
    const lines = this.#lines.get(id)?.map((line) => excerpt(line, 200));
    return `${how} ${when}${lines ? `; its last stderr: ${lines.join(' | ')}` : ''}`;
  }
}

/** A log, or a tap that was itself killed, does not say how the process ended. */
export function hasExitStatus({ live, exitCode, signal }: Connection): boolean {
  return !live && (exitCode !== null || signal !== null);
}

/** An agent may fail its prompt as it crashes, and the tap of a remote agent fails it in the agent's place. */
export function hasCrashedWith({ error, endedAt }: Turn, connection: Connection): boolean {
  return error !== null && hasCrashed(connection) && (connection.endedAt ?? 0) <= (endedAt ?? 0) + EXIT_DELAY_MS;
}

/** Whether the process ended in another way than one that is told to stop. */
export function hasCrashed(connection: Connection): boolean {
  const { exitCode, signal } = connection;
  return hasExitStatus(connection) && !(signal ? STOP_SIGNALS.includes(signal) : STOP_CODES.includes(exitCode ?? 0));
}
