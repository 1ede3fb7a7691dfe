import { raise } from './exit.js';

const STOP_REQUESTS: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];
const OTHERS: NodeJS.Signals[] = [
  'SIGUSR1',
  'SIGUSR2',
  'SIGALRM',
  'SIGABRT',
  'SIGVTALRM',
  'SIGXCPU',
  'SIGWINCH',
  'SIGCONT',
];

/** A terminal sends these to the child itself. */
export const FROM_TERMINAL: ReadonlySet<NodeJS.Signals> = new Set(['SIGINT', 'SIGQUIT', 'SIGWINCH']);

export function asksToStop(signal: NodeJS.Signals): boolean {
  return STOP_REQUESTS.includes(signal);
}

/** Hands each signal that a host might send to `forward`, in place of its default action. */
export function catchSignals(forward: (signal: NodeJS.Signals) => void): void {
  // A Windows console tells the child itself, and `kill` there would end it outright.
  if (process.platform === 'win32') {
    process.on('SIGINT', () => {}).on('SIGBREAK', () => {});
    return;
  }
  for (const signal of [...STOP_REQUESTS, ...OTHERS]) process.on(signal, () => forward(signal));
  const stopTogether = (): void => {
    forward('SIGTSTP');
    raise('SIGTSTP');
    process.on('SIGTSTP', stopTogether);
  };
  process.on('SIGTSTP', stopTogether);
}
