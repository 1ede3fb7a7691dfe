import { loadBundle } from '../shim/tap-command.js';
import type { Listener, ListenerOptions } from './http/listener.js';

export function loadListener(options: ListenerOptions): Promise<Listener> {
  return loadBundle<typeof import('./http/listener.js')>('http-tap').startListener(options);
}
