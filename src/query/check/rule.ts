import { lineOfCommand } from '../../model/agents/profile.js';
import type { CallEvidence } from '../../model/join/evidence.js';
import type { RunModel } from '../../model/run.js';
import type { PairedFrame } from '../../protocol/exchanges.js';
import type { Protocol } from '../../protocol/frame.js';
import { excerpt } from '../../text/text.js';
import type { Handshake } from './handshake.js';
import type { CheckedMessage } from './message.js';
import type { ToolSchemas } from './tool-schemas.js';

/** One rule of `taps check`. It has `test` to read the whole run, or else `watchFrames` or `watchMessages`. */
export interface Rule {
  id: string;
  /** The rule's default level. The user may set another. */
  level: 'error' | 'warning';
  /** The rule's row in `docs/checks.md`, which `scripts/write-rules.mjs` writes. */
  explanation: string;
  /** Where each specification has the rule, in the form that `addressOf` takes. */
  sections?: Partial<Record<Protocol, string>>;
  test?(run: CheckedRun): Iterable<Fault>;
  /** Called once for each connection. What it returns gets every frame, and says what is wrong with it. */
  watchFrames?(handshake: Handshake): (paired: PairedFrame) => Problem[];
  /**
   * Called once for each connection of a protocol in `sections`. What it returns gets every message, and says what is
   * wrong with it.
   */
  watchMessages?(handshake: Handshake): (message: CheckedMessage) => Iterable<Problem>;
  /** What these two found is dropped if the connection lost frames. */
  needsEveryFrame?: boolean;
}

/** What is wrong with a frame. It may name an earlier frame as the one at fault. */
export type Problem = string | (Pick<Fault, 'message' | 'section' | 'topic'> & { frame?: number });

export interface CheckedRun extends RunModel {
  /** The only session that is checked, if the user chose one. */
  session: string | undefined;
  /** Why some journals have not been read to their end. */
  backlogs: string[];
  /** The number of each connection's last frame. */
  lastFrames: Map<string, number>;
  schemas: ToolSchemas;
  /** What another rule finds. Nothing if that rule is off. */
  faultsOf(rule: Rule): Fault[];
}

/** What a rule's test found. The check makes a finding of it, with the rule's id and level. */
export interface Fault {
  message: string;
  /** The number of the frame at fault, and its connection. Null only where no frame was recorded. */
  frame: number | null;
  connection: string | null;
  /** The number of the call that it is about. */
  call: number | null;
  /** The section of the specification to cite in place of the rule's own. */
  section?: string;
  /** The topic to use in place of `topicOf(message)`, for a message with recorded text that is not quoted. */
  topic?: string;
  /** The count is more than 1 if this fault also stands for later ones that were not kept. */
  count?: number;
}

/** A fault of a call, shown where the agent's report of it ends, or at another frame of the agent's. */
export function atReport(evidence: CallEvidence, problem: string, frame = evidence.reportEnd): Fault {
  const { call, report, reportedOn = null } = evidence;
  const message = `${nameOf(evidence)} ${problem}`;
  return { message, frame: frame ?? report?.frame ?? null, connection: reportedOn, call: call.number };
}

/** A fault of a call, shown at its request if a server got one. */
export function atRequest(evidence: CallEvidence, problem: string): Fault {
  const { wire } = evidence.call;
  return { ...atReport(evidence, problem), ...(wire && { frame: wire.frame, connection: wire.connection }) };
}

/** A command is known by its line, and any other call by its tool. */
export function nameOf({ call, unsent }: CallEvidence): string {
  const command = unsent?.claims.command;
  if (command?.source === 'typed') return `the command ${excerpt(lineOfCommand(command), 80)}`;
  return `${excerpt(call.tool, 60)}${call.server === null ? '' : ` on ${excerpt(call.server, 40)}`}`;
}
