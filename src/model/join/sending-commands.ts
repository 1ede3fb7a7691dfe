import { asObject, spell } from '../../text/json.js';
import { countWhile, MAX_COMPARED } from '../../text/lists.js';
import { mentions } from '../../text/words.js';
import { textOfCommand } from '../agents/profile.js';
import type { Certainty } from '../call.js';
import { mayServe, type ReportedCall, type WireCall } from './sides.js';

/** Finds whether a request with no report was sent by a command that the agent did report, such as one of `curl`. */
export class SendingCommands {
  readonly #commands: ReportedCall[];

  constructor(reports: ReportedCall[]) {
    const commands = reports.filter(({ claims, denied, wire }) => claims.role === 'shell' && !denied && !wire);
    this.#commands = commands.sort((one, other) => one.start - other.start);
  }

  sent(wire: WireCall): Certainty {
    const begun = countWhile(this.#commands, ({ start }) => start < wire.end);
    const running = this.#commands
      .slice(Math.max(0, begun - MAX_COMPARED), begun)
      .filter(
        ({ agent, end, runsInBackground }) => mayServe(wire.server, agent) && (runsInBackground || wire.start < end),
      );
    if (running.some((command) => spellsCall(command, wire))) return 'certain';
    return running.some((command) => mayReach(command, wire)) ? 'possible' : 'ruled-out';
  }
}

function lineOf({ claims: { command } }: ReportedCall): string {
  return command ? textOfCommand(command) : '';
}

/** The line says all that a report of the call would. A tool's name alone may be any word. */
function spellsCall(command: ReportedCall, { mcp, server }: WireCall): boolean {
  const isInLine = (text: string): boolean => mentions(lineOf(command), text);
  const values = Object.values(asObject(mcp.arguments)).map(spell);
  const hasMore = values.length > 0 || [...server.names, 'tools/call'].some(isInLine);
  return hasMore && [mcp.tool, ...values].every(isInLine);
}

/** Only the agent holds the pipes of a server that it had started before, unless it lends them to a program. */
function mayReach(command: ReportedCall, { mcp, server }: WireCall): boolean {
  const { url, startedAt } = server.fold.connection;
  return mentions(lineOf(command), mcp.tool) || url !== null || startedAt >= command.report.entry.at;
}
