import { spell } from '../../text/json.js';
import { lastWhile } from '../../text/lists.js';
import { escapeRegExp } from '../../text/text.js';
import { mentions } from '../../text/words.js';
import { textOfCommand } from '../agents/profile.js';
import type { Certainty } from '../call.js';
import { lacksApprovalAt } from './denials.js';
import { mayServe, type ReportedCall, type WireCall } from './sides.js';

/** The report of a subagent that made a call. `doubt` is why it only may have. */
interface Delegation {
  reported: ReportedCall;
  doubt?: string | undefined;
}

/** An agent that reports a call when it is over does so within this time. */
const REPORT_DELAY_MS = 1000;

/** Finds the subagent or the command, such as one of `curl`, that sent a request which has no report of its own. */
export class IndirectSenders {
  readonly #delegations: ReportedCall[];
  readonly #commands: ReportedCall[];

  constructor(reports: ReportedCall[]) {
    const unsent = reports.filter(({ denied, wire }) => !denied && !wire).sort((one, other) => one.start - other.start);
    this.#delegations = unsent.filter(({ claims }) => claims.role === 'delegate');
    this.#commands = unsent.filter(({ claims }) => claims.role === 'shell');
  }

  /** Most agents report nothing of what a subagent does. */
  delegationOf(wire: WireCall): Delegation | undefined {
    const found = this.#delegationsAtWork(wire);
    return found.findLast(({ doubt }) => doubt === undefined) ?? found.at(-1);
  }

  /** Whether a subagent or a command explains a request better than this report, which was denied or not open then. */
  hasBetterClaim({ start, end, denied, claims, report }: ReportedCall, wire: WireCall): boolean {
    const isRefused = denied && claims.status !== 'completed';
    if (!isRefused && start <= wire.end && wire.start <= end) return false;
    const delegations = this.#delegationsAtWork(wire);
    const commands = this.#commandsAtWork(wire).filter((command) => spellsCall(command, wire));
    if (isRefused) return commands.length > 0 || delegations.some(({ doubt }) => !doubt);
    const senders = [...delegations.map(({ reported }) => reported), ...commands];
    const followsAtOnce = wire.end < start && report.entry.at - (wire.mcp.endedAt ?? 0) < REPORT_DELAY_MS;
    return senders.some((sender) => !followsAtOnce || (wire.end < sender.end && sender.end < start));
  }

  byCommand(wire: WireCall): Certainty {
    const running = this.#commandsAtWork(wire);
    const isSender = (command: ReportedCall): boolean =>
      spellsCall(command, wire) &&
      hasWholeValues(command, wire) &&
      !cameLongAfter(command, wire) &&
      !lacksApprovalAt(command, wire.start);
    if (running.some(isSender)) return 'certain';
    return running.some((command) => mayReach(command, wire)) ? 'possible' : 'ruled-out';
  }

  #delegationsAtWork(wire: WireCall): Delegation[] {
    const doubt = 'it may be of a subagent that the user had not allowed';
    return begunBefore(wire, this.#delegations)
      .flatMap((reported) => asDelegation(reported, wire) ?? [])
      .map((found) => (lacksApprovalAt(found.reported, wire.start) ? { ...found, doubt } : found));
  }

  #commandsAtWork(wire: WireCall): ReportedCall[] {
    return begunBefore(wire, this.#commands).filter((one) => one.runsInBackground || wire.start < one.end);
  }
}

function begunBefore(wire: WireCall, reports: ReportedCall[]): ReportedCall[] {
  return lastWhile(reports, ({ start }) => start < wire.end).filter(({ agent }) => mayServe(wire.server, agent));
}

/** A request may overtake the report of its sender, but as a rule only by a moment. */
function cameLongAfter({ report }: ReportedCall, { mcp }: WireCall): boolean {
  return report.entry.at - mcp.startedAt >= REPORT_DELAY_MS;
}

function asDelegation(reported: ReportedCall, wire: WireCall): Delegation | undefined {
  const { profile } = reported.agent;
  const isFromSubagent = profile.isFromSubagent(wire.mcp.meta);
  if (isFromSubagent !== undefined) return isFromSubagent ? { reported } : undefined;
  if (wire.start < reported.earliest) return undefined;
  if (cameLongAfter(reported, wire)) return { reported, doubt: 'it was sent before any subagent was reported' };
  const inBackground = reported.runsInBackground;
  if (wire.start > (inBackground && reported.claims.status !== 'failed' ? reported.latest : reported.end))
    return inBackground ? { reported, doubt: 'a subagent that was left running may have made it' } : undefined;
  const doubt = 'it was sent while a subagent was at work, whose calls this agent reports as a rule';
  return { reported, doubt: reported.claims.showsSubagentCalls ? doubt : undefined };
}

/** The line says all that a report of the call would. A tool's name alone may be any word. */
function spellsCall(command: ReportedCall, { mcp, server, args }: WireCall): boolean {
  const isInLine = (text: string): boolean => mentions(textOfCommand(command.claims.command), text);
  const values = Object.values(args).map(spell);
  const hasMore = values.length > 0 || [...server.names, 'tools/call'].some(isInLine);
  return hasMore && [mcp.tool, ...values].every(isInLine);
}

/** The words of `5` are also in `2.5` and `-5`, and those of `/work` in `/work/tmp`. */
function hasWholeValues(command: ReportedCall, { args }: WireCall): boolean {
  const line = textOfCommand(command.claims.command);
  const words = Object.values(args)
    .map(spell)
    .filter((value) => /^[\w./-]{1,200}$/.test(value));
  return words.every((word) =>
    new RegExp(String.raw`(?<![\w.-])${escapeRegExp(word)}(\.0+)?(?![./-]?\w)`, 'i').test(line),
  );
}

/** Only the agent holds the pipes of a server that it had started before, unless it lends them to a program. */
function mayReach(command: ReportedCall, { mcp, server }: WireCall): boolean {
  const { url, startedAt } = server.fold.connection;
  return (
    mentions(textOfCommand(command.claims.command), mcp.tool) || url !== null || startedAt >= command.report.entry.at
  );
}
