import type { ChildProcess } from 'node:child_process';
import { startHelperShell } from '../os/watchdog.js';

/**
 * The shell prints the name of each signal that it gets, and answers each line with an empty one. A shell runs its traps
 * between two commands, so every signal that came before a question is named before the answer. `read` fails when a
 * signal interrupts it, and also at the end of the input.
 */
const SCRIPT = `
for name do trap "echo SIG$name; interrupted=yes" "$name"; done
while interrupted=; read question && echo || [ "$interrupted" ]; do :; done`;

/** A shell that has not answered by then was stopped. A signal that may arrive twice is better than one that is lost. */
const ANSWER_TIMEOUT_MS = 2000;
/** A signal that the tap has not caught by then did not reach it, and must not stand for a later one. */
const SIGHTING_LIFE_MS = 100;

interface Question {
  signal: NodeJS.Signals;
  seen: boolean;
  answer(seen: boolean | undefined): void;
}

/**
 * Tells a signal to our process group from one to the tap alone, which Node cannot. The witness is a shell in the same
 * group, and so gets the first kind and not the second.
 */
export class SignalWitness {
  readonly #signals: NodeJS.Signals[];
  #shell: ChildProcess | undefined;
  /** The questions that the shell has not answered yet, oldest first. */
  readonly #questions: Question[] = [];
  /** The signals that the shell got, and that nobody has asked about. */
  #sightings: string[] = [];
  #timer: NodeJS.Timeout | undefined;
  #hasStarted = false;

  constructor(signals: NodeJS.Signals[]) {
    this.#signals = signals;
  }

  get hasStarted(): boolean {
    return this.#hasStarted;
  }

  /** Starts the shell. A second call does nothing, nor does one after `dismiss`. */
  start(): void {
    if (!this.#hasStarted) this.#startShell();
    this.#hasStarted = true;
  }

  /** Answers whether the group got a signal that we have just caught, or undefined if it cannot tell. Answers keep their order. */
  ask(signal: NodeJS.Signals, answer: (seen: boolean | undefined) => void): void {
    if (!this.#shell) {
      answer(undefined);
      return;
    }
    this.#shell.stdin?.write('\n');
    if (this.#questions.push({ signal, seen: false, answer }) === 1) this.#restartTimer();
  }

  dismiss(): void {
    this.#hasStarted = true;
    this.#shell?.kill('SIGKILL');
    this.#shell = undefined;
    while (this.#questions.length > 0) this.#answerOldest(undefined);
  }

  #startShell(): void {
    const names = this.#signals.map((signal) => signal.slice('SIG'.length));
    const shell = startHelperShell(SCRIPT, ['signal-witness', ...names], { detached: false, output: 'pipe' });
    this.#shell = shell;
    let unfinished = '';
    shell?.stdout?.on('data', (chunk: Buffer) => {
      const lines = (unfinished + chunk.toString()).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) if (shell === this.#shell) this.#hear(line);
    });
    shell?.on('close', (_code, signal) => {
      if (shell !== this.#shell) return;
      // The shell dies of a signal that comes before it has set its traps.
      if (signal) this.#hear(signal);
      this.dismiss();
      if (signal) this.#startShell();
    });
  }

  #hear(line: string): void {
    if (line) this.#sightings.push(line);
    else this.#answerOldest(false);
    this.#restartTimer();
  }

  #answerOldest(ifUnseen: false | undefined): void {
    const question = this.#questions.shift();
    if (!question) return;
    const index = this.#sightings.indexOf(question.signal);
    if (index !== -1) {
      this.#sightings.splice(index, 1);
      // The system merges equal signals that come before a process has run, so one sighting may stand for several.
      for (const one of [question, ...this.#questions]) one.seen ||= one.signal === question.signal;
    }
    question.answer(question.seen || ifUnseen);
  }

  #restartTimer(): void {
    clearTimeout(this.#timer);
    const waits = this.#questions.length > 0;
    // What came while we were stopped or busy is read before an immediate, and restarts the timer.
    const timer = setTimeout(
      () => setImmediate(() => timer === this.#timer && this.#onSilence()),
      waits ? ANSWER_TIMEOUT_MS : SIGHTING_LIFE_MS,
    );
    this.#timer = timer;
  }

  #onSilence(): void {
    if (this.#questions.length > 0) {
      this.dismiss();
      this.#startShell();
    }
    this.#sightings = [];
  }
}
