import { exitAs } from '../shim/exit.js';

const SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** On Ctrl-C or the like, lets `work` clean up, and then ends by that signal. A second one does not wait. */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stop = (name: NodeJS.Signals): void => (controller.signal.aborted ? exitAs(name) : controller.abort(name));
  for (const name of SIGNALS) process.on(name, stop);
  try {
    await work(controller.signal);
  } finally {
    if (controller.signal.aborted) exitAs(controller.signal.reason);
    for (const name of SIGNALS) process.off(name, stop);
  }
}
