import type { AgentFold, GivenServer } from '../acp/agent.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { Turn } from '../session.js';
import type { Naming } from '../tool-naming.js';
import { compareArguments, shareNames } from './arguments.js';
import { OwnServers } from './own-servers.js';
import { argumentKeyOf, isSame, mayServe, namingsFor, outcomesClash, type Said, type Sent } from './sides.js';
import { LATE, OVERLAPPING, sweep } from './sweep.js';
import type { Disagreement } from './values.js';
import { isSearch, isUnmistakable, looksLikeMcp, mayBeAbout } from './wording.js';

export interface Circumstances {
  agents: AgentFold[];
  servers: RecordedServer[];
  unrecorded: GivenServer[];
  /** Every frame before this time has been read. */
  asOf: number;
}

/** `doubt` is why an accusation that the frames suggest is not made. */
export interface Finding {
  accused: boolean;
  doubt?: string;
}

/** How long a live agent is given to report a call that it made between turns. */
const GRACE_MS = 5000;

/** Decides what may be held against an agent. Each accusation needs evidence that rules the alternatives out. */
export class Accusations {
  readonly #run: Circumstances;
  readonly #own: OwnServers;
  /** For each agent, how it worded the calls that the wire confirms. */
  readonly #shapes = new Map<AgentFold, Set<string>>();
  /** Left-overs of one side that may be left-overs of the other after all. */
  readonly #covered = new Set<Said | Sent>();
  readonly #recordings = new Map<string, RecordedServer[]>();

  constructor(run: Circumstances, reports: Said[], calls: Sent[]) {
    this.#run = run;
    this.#own = new OwnServers(reports, calls);
    for (const said of reports) {
      if (!said.sent) continue;
      const shapes = this.#shapes.get(said.agent) ?? new Set();
      for (const naming of namingsFor(said, said.sent)) shapes.add(shapeOf(said, naming));
      this.#shapes.set(said.agent, shapes);
    }
    const left = calls.filter(({ said }) => !said);
    this.#cover(reports, left);
    for (const sent of relayed(calls, left)) this.#covered.add(sent);
  }

  /** The known tool that a report means beyond doubt, as against one that it mentions, or a built-in of that name. */
  meaningOf(said: Said): Naming | undefined {
    const shapes = this.#shapes.get(said.agent);
    return said.namings.find((naming) => {
      if (isUnmistakable(said, naming)) return true;
      return shapes
        ? (naming.exact || naming.qualified) && shapes.has(shapeOf(said, naming))
        : looksLikeMcp(said, naming);
    });
  }

  /** Why no tap would have seen this call, had it been sent. */
  blindSpot(said: Said): string | undefined {
    const naming = this.meaningOf(said);
    if (!naming) return 'it is a built-in tool, or one of a server that was not recorded';
    const { agent, report } = said;
    const rival = this.#run.unrecorded.find(
      ({ name, connection, sessions }) =>
        connection === agent.connection.id &&
        (sessions.size === 0 || report.session.parent !== null || sessions.has(report.session.id)) &&
        (!naming.qualified || naming.servers.some(({ names }) => names.includes(name))),
    );
    if (rival) return `server ${rival.name} was not recorded`;
    const recordings = this.#recordingsOf(naming, agent);
    if (!recordings.some(({ fold }) => fold.definitions.has(naming.tool))) return 'no recorded server lists that tool';
    const flawed = recordings.some(({ fold }) => !fold.connection.complete || fold.unreadableRequest !== undefined);
    return flawed ? 'its server was not recorded in full' : undefined;
  }

  phantom(said: Said): Finding {
    const { status, endedAt } = said.report.entry;
    if (status !== 'completed') return { accused: false };
    const doubt =
      this.blindSpot(said) ??
      (this.#covered.has(said) ? 'a call on the wire may be the same' : undefined) ??
      (this.#mayBeUnread(said.agent, endedAt) ? 'its request may not have been read yet' : undefined);
    return { accused: doubt === undefined, doubt: said.namings.length > 0 && !isSearch(said) ? doubt : undefined };
  }

  /** `turns` are those that were running when it was sent. */
  unreported(sent: Sent, turns: Turn[]): Finding {
    const agents = this.#run.agents.filter((agent) => mayServe(sent.server, agent));
    if (sent.owner || !agents.some((agent) => this.#own.has(sent.server, agent))) return { accused: false };
    const { asOf } = this.#run;
    const live = agents.some(({ connection }) => connection.live);
    let doubt: string | undefined;
    if (this.#covered.has(sent) || sent.crowded) doubt = 'a report may be about it';
    else if (agents.some((agent) => !agent.connection.complete || agent.unreadableUpdate))
      doubt = 'its report may be among what was lost';
    else if (turns.some(({ endedAt }) => endedAt === null || agents.some((agent) => this.#mayBeUnread(agent, endedAt))))
      doubt = 'its turn has not ended';
    else if (turns.length === 0 && live && (sent.wire.endedAt ?? asOf) > asOf - GRACE_MS)
      doubt = 'its report may yet come';
    return { accused: doubt === undefined, doubt };
  }

  /** Where the two sides of a joined call differ. */
  disagreements(said: Said, sent: Sent): Disagreement[] {
    const { wire } = sent;
    const isNamed = namingsFor(said, sent).length > 0;
    const other = isNamed ? undefined : said.namings.find((naming) => isUnmistakable(said, naming));
    // With only its id in common, the report may be of a script that made the call.
    const compared = isNamed || shareNames(said.arguments, wire) ? compareArguments(said.arguments, wire) : [];
    const clashes = outcomesClash(said, sent) && !sent.sharesOwner;
    return [
      ...(other && other.tool !== wire.tool ? [{ path: 'tool', reported: other.tool, wire: wire.tool }] : []),
      ...(Array.isArray(compared) ? compared : []),
      ...(clashes ? [{ path: 'status', reported: said.report.entry.status, wire: wire.status }] : []),
    ];
  }

  #mayBeUnread({ connection }: AgentFold, at: number | null): boolean {
    const { asOf } = this.#run;
    return asOf === Number.NEGATIVE_INFINITY || (connection.live && (at ?? 0) > asOf);
  }

  #recordingsOf({ servers, qualified, tool }: Naming, agent: AgentFold): RecordedServer[] {
    const key = `${agent.connection.id} ${qualified} ${servers[0]?.names[0]} ${tool}`;
    const found =
      this.#recordings.get(key) ??
      this.#run.servers.filter(
        (server) => mayServe(server, agent) && servers.some(({ names }) => isSame(names, server)),
      );
    this.#recordings.set(key, found);
    // A server that only a test of the agent's has used says nothing of the agent's own.
    return qualified ? found.filter((server) => this.#own.has(server, agent)) : found;
  }

  #cover(reports: Said[], left: Sent[]): void {
    if (left.length === 0) return;
    const all = { keysOfSaid: () => [''], keysOfSent: () => [''] };
    for (const timing of [OVERLAPPING, LATE]) {
      sweep(reports, left, {
        ...all,
        timing,
        accepts: (said, sent) => mayServe(sent.server, said.agent) && mayBeAbout(said, sent, timing === LATE),
        found: (sent, candidates) => {
          for (const side of [sent, ...candidates]) this.#covered.add(side);
        },
      });
    }
    // An attempt that failed, while the report of an equal call was open, was tried again.
    const joined = reports.filter(({ sent }) => sent).map((said) => ({ ...said, sent: undefined }));
    sweep(
      joined,
      left.filter(({ wire }) => wire.status !== 'success'),
      {
        ...all,
        timing: OVERLAPPING,
        accepts: (said, sent) =>
          said.start < sent.start &&
          namingsFor(said, sent).length > 0 &&
          !Array.isArray(compareArguments(said.arguments, sent.wire)),
        found: (sent) => this.#covered.add(sent),
      },
    );
  }
}

/** The calls that are a joined one again, as when a server has a second tap within the script that starts it. */
function relayed(calls: Sent[], left: Sent[]): Sent[] {
  if (left.length === 0 || left.length === calls.length) return [];
  const keyOf = (sent: Sent): string => `${sent.wire.requestId} ${sent.wire.tool} ${argumentKeyOf(sent)}`;
  const found: Sent[] = [];
  const latest = new Map<string, Sent>();
  for (const sent of calls) {
    const outer = latest.get(keyOf(sent));
    if (outer && outer.server !== sent.server && sent.end <= outer.end && !outer.said !== !sent.said)
      found.push(outer.said ? sent : outer);
    latest.set(keyOf(sent), sent);
  }
  return found;
}

function shapeOf({ report }: Said, { shape }: Naming): string {
  return `${report.entry.toolKind} ${shape}`;
}
