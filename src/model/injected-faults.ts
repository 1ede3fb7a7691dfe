import type { Observation } from '../protocol/frame.js';
import { asString } from '../text/json.js';
import type { CallEvidence } from './join/evidence.js';
import { notesIn } from './notes.js';

/** What the harness notes when it makes a call go wrong. */
export interface InjectedFault {
  server: string;
  tool: string;
  requestId: unknown;
  fault: string;
}

/** The harness and a tap each read their own clock. */
const CLOCK_TOLERANCE_MS = 20;

/** Marks each call that a fault was injected into. A server that is started again may be sent the same id again. */
export function markInjectedFaults(calls: CallEvidence[], observations: Observation[] = []): void {
  for (const { at, note } of notesIn(observations)) {
    const hit = calls.findLast(
      ({ wire, account }) =>
        wire !== undefined &&
        wire.tool === note.tool &&
        wire.requestId === note.requestId &&
        wire.startedAt <= at + CLOCK_TOLERANCE_MS &&
        [...account.serverNames, ...account.possibleServerNames].includes(String(note.server)),
    );
    if (hit) hit.call.fault = asString(note.fault) ?? null;
  }
}
