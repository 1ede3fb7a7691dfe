// The entry of the `http-tap` bundle.
import { inheritedDestination } from '../../shim/lineage.js';
import type { HttpTapOptions } from '../../shim/options.js';
import { runHttpTap } from '../http-tap.js';
import { startListener } from './listener.js';

export { startListener };

/** Runs `mcp-tap` with a URL and no `--stdio`. */
export function run(options: HttpTapOptions): Promise<never> {
  return runHttpTap({ protocol: 'mcp', destination: inheritedDestination, startListener }, options);
}
