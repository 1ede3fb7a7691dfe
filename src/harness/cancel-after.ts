import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { LONGEST_TIMER_MS } from '../os/waits.js';
import { NAME, optionsSchema } from '../query/options.js';
import type { Tap } from '../query/tap-process.js';
import { millisecondsOf } from './amounts.js';
import { callSent } from './recorded-servers.js';

/** When a turn is cancelled: after a time, or once a call of a tool is on its way to the server. A number is milliseconds. */
export type CancelAfter = number | string | { tool: string };

export function cancelAfterSchema(time = millisecondsOf()): z.ZodMiniType<CancelAfter> {
  return z
    .union([time, optionsSchema({ tool: NAME }, ['tool'])], 'must be a time such as 2s, or { tool: NAME }')
    .check(z.describe('Cancel each turn after this time, or once it calls this tool'));
}

/** Resolves when the turn that starts now is to be cancelled. Rejects when the signal aborts. */
export function cancelIsDue(after: CancelAfter, tap: Tap, signal: AbortSignal): Promise<void> {
  if (typeof after === 'object') return callSent(tap, after.tool, Date.now(), signal);
  return sleep(Math.min(Number(after), LONGEST_TIMER_MS), undefined, { signal });
}
