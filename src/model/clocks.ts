import type { Connection } from '../protocol/frame.js';

/** A loss that is stored and exported, so its words never change. */
export const CLOCKS_DISAGREE = 'the clock was set back, and the times of its run may be out of order';

/** Turns, pairs and order all rest on time, so such a run proves and disproves nothing. */
export function isOutOfOrder(connections: Connection[]): boolean {
  return connections.some(({ loss }) => loss === CLOCKS_DISAGREE);
}
