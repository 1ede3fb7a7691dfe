import type { Listener, ListenerOptions } from './http/listener.js';
import { bundledScript } from '../shim/tap-command.js';

/** The HTTP code is a bundle of its own, so that a stdio tap does not pay for it at its start. */
export function loadListener(options: ListenerOptions): Promise<Listener> {
  const load = process.getBuiltinModule('node:module').createRequire(import.meta.filename);
  return (load(bundledScript('http-tap')) as typeof import('./http/listener.js')).startListener(options);
}
