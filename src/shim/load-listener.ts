import type { Listener, ListenerOptions } from './http/listener.js';
import { loadBundle } from './tap-command.js';

export function loadListener(options: ListenerOptions): Promise<Listener> {
  return loadBundle<typeof import('./http/listener.js')>('http-tap').startListener(options);
}
