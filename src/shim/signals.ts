import { raise } from '../os/exit.js';
import { mayHandleSignals } from '../os/proc.js';
import { hasLeftOurGroup } from '../os/process-table.js';
import type { Child } from './child.js';
import { SignalWitness } from './signal-witness.js';
import { isTerminal } from './streams.js';

const STOP_REQUESTS: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];
const FORWARDED: NodeJS.Signals[] = [
  ...STOP_REQUESTS,
  'SIGUSR1',
  'SIGUSR2',
  'SIGALRM',
  'SIGABRT',
  'SIGVTALRM',
  'SIGXCPU',
  'SIGWINCH',
  'SIGTSTP',
  'SIGCONT',
];

/** A terminal sends these signals to the whole process group. */
const FROM_TERMINAL: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGWINCH'];

export interface SignalledChild extends Child {
  /** Resolves with the first signal that asks the tap to stop. */
  toldToStop: Promise<NodeJS.Signals>;
  /** Starts the signal witness. Until then, a signal to the whole group reaches the child twice. */
  watchGroup(): void;
  /** Call this before forwarding what the child wrote, since its host may take that as the sign that it is ready. */
  beforeOutput(): void;
}

/** Starts a child, and from then on sees to it that each signal that we get reaches the child once. */
export function startWithSignals(start: () => Child): SignalledChild {
  // A Windows console tells the child itself, and `kill` there would end it outright.
  if (process.platform === 'win32') {
    process.on('SIGINT', () => {}).on('SIGBREAK', () => {});
    return { ...start(), toldToStop: new Promise(() => {}), watchGroup() {}, beforeOutput() {} };
  }
  let latestOfJobControl: NodeJS.Signals | undefined;
  let markToldToStop: (signal: NodeJS.Signals) => void;
  const toldToStop = new Promise<NodeJS.Signals>((resolve) => {
    markToldToStop = resolve;
  });
  const onSignal = (signal: NodeJS.Signals): void => {
    if (STOP_REQUESTS.includes(signal)) markToldToStop(signal);
    if (signal === 'SIGTSTP' || signal === 'SIGCONT') latestOfJobControl = signal;
    witness.ask(signal, (seen) => {
      const wentToGroup = seen ?? (FROM_TERMINAL.includes(signal) && isTerminal(0));
      const pid = child.process?.pid;
      if (pid && (!wentToGroup || hasLeftOurGroup(pid))) child.process?.kill(signal);
      // If we have been told to continue meanwhile, nobody would tell us again.
      if (signal !== 'SIGTSTP' || latestOfJobControl !== signal) return;
      latestOfJobControl = undefined;
      raise(signal);
      process.on(signal, onSignal);
    });
  };
  for (const signal of FORWARDED) process.on(signal, onSignal);
  const child = start();
  const witness = new SignalWitness(FORWARDED);
  void child.ended.then(() => witness.dismiss());
  return {
    ...child,
    toldToStop,
    // The witness starts after the child, so that it sees no signal that came too early for the child.
    watchGroup: () => witness.start(),
    beforeOutput() {
      // A child that handles no signal cannot tell one from two, so its first answer need not wait for the witness.
      if (!witness.hasStarted && mayHandleSignals(child.process?.pid)) witness.start();
    },
  };
}
