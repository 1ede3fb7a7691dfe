import type { Observation } from '../protocol/frame.js';
import { asString } from '../text/json.js';
import type { CallEvidence } from './join/evidence.js';
import type { McpCall } from './mcp/calls.js';
import { mayBeNamed } from './mcp/server-names.js';
import { noteIn } from './notes.js';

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
  for (const observation of observations) {
    const note = noteIn(observation);
    const isHit = ({ tool, requestId, startedAt }: McpCall): boolean =>
      tool === note.tool && requestId === note.requestId && startedAt <= observation.at + CLOCK_TOLERANCE_MS;
    const hit = calls.findLast(
      ({ wire, server }) => wire && server && isHit(wire) && mayBeNamed(server, String(note.server)),
    );
    if (hit) hit.call.fault = asString(note.fault) ?? null;
  }
}
