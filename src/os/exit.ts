import { attempt } from '../text/errors.js';

/** How a process ended: its exit code, or the signal that ended it. */
export type Exit = number | NodeJS.Signals;

/** Ends this process in the same way. */
export function exitAs(exit: Exit): never {
  if (typeof exit === 'number') process.exit(exit);
  raise(exit);
  // This line is reached when the process is pid 1, which the default action of a signal does not end.
  process.exit(128 + (process.getBuiltinModule('node:os').constants.signals[exit] ?? 0));
}

/** Lets a signal take its default action on this process. */
export function raise(signal: NodeJS.Signals): void {
  // The platform may be unable to send this signal.
  attempt(() => {
    // Adding and removing a listener also undoes Node's own handling, such as ignoring SIGPIPE.
    if (signal !== 'SIGKILL') process.on(signal, () => {}).removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}
