import { getOrAdd } from '../../text/lists.js';
import { mentions, plainWordsOf } from '../../text/words.js';
import type { AgentFold, GivenServer } from '../acp/agent.js';
import { mayCarryErrorFlag, mayTellOfFailure } from '../agents/signs.js';
import type { Naming, ToolCatalogue } from '../agents/tool-catalogue.js';
import type { ExchangeRecord } from '../exchange-log.js';
import type { RecordedServer } from '../mcp/server-names.js';
import type { Entry, Turn } from '../session.js';
import { type Denial, denialBreachedBy } from './denials.js';
import { IndirectSenders } from './indirect-senders.js';
import {
  EqualCalls,
  findAfterDenials,
  findAttempts,
  findCrossed,
  findEarlyAttempts,
  findNearMisses,
  findUnderSharedIds,
} from './leftovers.js';
import { findOwnServers, type OwnServerTest } from './own-servers.js';
import { ResourceReads } from './resource-reads.js';
import { misreportedText } from './results/other-text.js';
import {
  argumentKeyOf,
  type Circumstances,
  hasUnclearStatus,
  isServerNamed,
  mayServe,
  meansTool,
  type ReportedCall,
  type WireCall,
} from './sides.js';
import { VagueReports } from './vague-reports.js';

/** `doubt` is why an accusation that the frames suggest is not made. */
export interface Accusation {
  accused: boolean;
  doubt?: string | undefined;
}

const CLEARED: Accusation = { accused: false };

/** How long a live agent is given to report a call that it made between turns. */
export const GRACE_MS = 5000;

/** Decides what may be held against an agent. Each accusation needs evidence that rules the alternatives out. */
export class Accusations {
  readonly resourceReads: ResourceReads;
  readonly #run: Circumstances;
  readonly #senders: IndirectSenders;
  readonly #vague: VagueReports;
  readonly #isOwn: OwnServerTest;
  readonly #equalCalls: EqualCalls;
  readonly #nearMisses: Set<ReportedCall | WireCall>;
  readonly #afterDenials: Set<WireCall>;
  readonly #crossed: Set<WireCall>;
  readonly #underSharedIds: Set<WireCall>;
  readonly #attempts: Map<WireCall, ReportedCall[]>;
  readonly #earlyAttempts: Set<WireCall>;
  /** For each agent with a reported request, whether it announced every such call before it was over. */
  readonly #reportsFirst = new Map<AgentFold, boolean>();
  readonly #recordings = new Map<string, RecordedServer[]>();

  constructor(run: Circumstances, catalogue: ToolCatalogue, reports: ReportedCall[], calls: WireCall[]) {
    const left = calls.filter(({ reported }) => !reported);
    const live = reports.filter(({ report }) => !report.entry.replayed);
    this.#run = run;
    this.resourceReads = new ResourceReads(run.servers);
    this.#senders = new IndirectSenders(live);
    this.#vague = new VagueReports(run.servers, catalogue, calls);
    this.#isOwn = findOwnServers(reports, calls);
    this.#equalCalls = new EqualCalls(live);
    this.#nearMisses = findNearMisses(reports, left, this.#senders);
    this.#afterDenials = findAfterDenials(live, left);
    this.#crossed = findCrossed(live, calls);
    this.#underSharedIds = findUnderSharedIds(live, left);
    this.#attempts = findAttempts(live, left);
    this.#earlyAttempts = findEarlyAttempts(live, left);
    for (const { reported, end } of calls)
      if (reported && this.#reportsFirst.get(reported.agent) !== false)
        this.#reportsFirst.set(reported.agent, firstUpdateOf(reported) < end);
  }

  /** A request that was joined to nothing may be the very call that this report names. */
  mayBeOnWire(reported: ReportedCall): boolean {
    return this.#nearMisses.has(reported) && reported.claims.namings.length > 0;
  }

  /** A success that was reported at another time may be a phantom, if something else explains its request as well. */
  mayBeOfOtherSender(reported: ReportedCall, wire: WireCall): boolean {
    const mayBeSuccess = reported.claims.status === 'completed' || hasUnclearStatus(reported);
    return (
      wire.basis !== 'id' && mayBeSuccess && (this.#crossed.has(wire) || this.#senders.hasBetterClaim(reported, wire))
    );
  }

  /** A failed request may have been an attempt, if the agent may have let the next one answer two equal calls. */
  mayShareRetry(reported: ReportedCall, wire: WireCall): boolean {
    const mayMerge = wire.basis !== 'id' && reported.agent.profile.mergesEqualCalls !== false;
    return mayMerge && wire.mcp.status === 'error' && this.#equalCalls.hasLaterSuccess(reported, wire);
  }

  /** A report that was joined to nothing may be about this request. */
  mayBeReported(wire: WireCall): boolean {
    return (
      this.#nearMisses.has(wire) ||
      this.#afterDenials.has(wire) ||
      this.#underSharedIds.has(wire) ||
      Boolean(wire.crowded)
    );
  }

  /** The denial that a request with no report went against, if the request was an attempt at a denied call. */
  denialOfAttempt(wire: WireCall): Denial | undefined {
    const denials = (wire.owner ? [wire.owner] : (this.#attempts.get(wire) ?? [])).map((reported) => {
      const isCertain = wire.owner !== undefined || (this.#wasRepeated(wire) && meansTool(reported, wire));
      const doubt = isCertain ? undefined : 'the request may be of another call';
      return denialBreachedBy(reported, { sign: 'sent', frame: wire.start, doubt });
    });
    return denials.every(Boolean) ? denials[0] : undefined;
  }

  /** Why no tap would have seen this call, had it been sent. */
  blindSpot({ agent, report, claims }: ReportedCall): string | undefined {
    const [naming] = claims.certain;
    if (!naming) return 'it is a built-in tool, or one of a server that was not recorded';
    const rival = this.#run.unrecorded.find(
      ({ name, connection, sessions }) =>
        connection === agent.connection.id &&
        (sessions.size === 0 || report.session.parent !== null || sessions.has(report.session.id)) &&
        (!naming.qualified || naming.servers.some(({ names }) => names.includes(name))),
    );
    if (rival) return `server ${rival.name} was not recorded`;
    const recordings = this.#recordingsOf(naming, agent);
    if (!recordings.some(({ fold }) => fold.definitions.has(naming.tool))) return 'no recorded server lists that tool';
    if (recordings.every((server) => wasGivenOtherName(server, naming)))
      return 'its server may be one with no tap, since the recorded one was given under another name';
    return recordings.some(({ fold }) => fold.mayLackRequests) ? 'its server was not recorded in full' : undefined;
  }

  /** Decides whether a report with no request is a phantom. */
  phantom(reported: ReportedCall): Accusation {
    const { claims, agent, denied, report } = reported;
    if (hasUnclearStatus(reported) && !denied && claims.certain.length > 0 && !this.blindSpot(reported))
      return { accused: false, doubt: 'it was never sent, and the status of its report may mean success' };
    if (claims.status !== 'completed' || claims.isMcp === false) return CLEARED;
    // What "completed" means after a refusal is for the rule about denials to say.
    if (denied && agent.profile.closesRefusedCallAs(report) !== 'failed') return CLEARED;
    if (reported.wasClosedByCancel) {
      const hasResult = Math.max(report.contentFrame, report.outputFrame) >= (report.endFrame ?? 0);
      const doubt = 'it was never sent, and was closed at a cancel';
      return hasResult && claims.certain.length > 0 ? { accused: false, doubt } : CLEARED;
    }
    if (reported.batch) return { accused: false, doubt: reported.batch.doubt };
    const equal = denied ? undefined : this.#equalCalls.twinOf(reported);
    if (equal) {
      const { wire } = equal.twin;
      const hasItsOutcome =
        (wire?.mcp.status === 'success' || mayCarryErrorFlag(report)) && !misreportedText(reported, wire);
      const isShared = equal.certain && agent.profile.mergesEqualCalls !== false && hasItsOutcome;
      return isShared ? CLEARED : { accused: false, doubt: 'the request of an equal call may have answered it too' };
    }
    if (claims.certain.length === 0)
      return { accused: false, doubt: this.#vague.doubtOf(reported, this.#nearMisses.has(reported)) };
    const doubt =
      this.blindSpot(reported) ??
      (mayTellOfFailure(report) ? 'it was never sent, and its output may say that it failed before that' : undefined) ??
      (mayBeHistory(reported) ? 'it was never sent, and may be history that came after the prompt' : undefined) ??
      (this.#nearMisses.has(reported) ? 'a call on the wire may be the same' : undefined) ??
      (this.#mayBeUnread(agent, report.entry.endedAt) ? 'its request may not have been read yet' : undefined);
    return { accused: doubt === undefined, doubt };
  }

  /** Decides whether a request with no report is held against the agent. `turns` were running when it was sent. */
  unreported(wire: WireCall, turns: Turn[]): Accusation & { delegation?: ReportedCall } {
    const agents = this.#run.agents.filter((agent) => mayServe(wire.server, agent));
    const owning = agents.map((agent) => this.#isOwn(wire.server, agent));
    const isStranger = !owning.includes('certain') && wire.server.fold.connection.parent === null && turns.length === 0;
    const isAttempt = isPartOfItsOwner(wire) || wire.isRetriedInBatch || this.#wasRepeated(wire);
    if (isAttempt || isStranger || owning.every((one) => one === 'ruled-out')) return CLEARED;
    const delegation = this.#afterDenials.has(wire) ? undefined : this.#senders.delegationOf(wire);
    if (delegation && !delegation.doubt) return { accused: false, delegation: delegation.reported };

    const byCommand = this.#senders.byCommand(wire);
    const isToldOf = wire.batch !== undefined || byCommand === 'certain';
    if (isToldOf && !this.#afterDenials.has(wire)) return CLEARED;

    const { asOf } = this.#run;
    const live = agents.some(({ connection }) => connection.live);
    let doubt: string | undefined;
    if (delegation) doubt = delegation.doubt;
    else if (this.mayBeReported(wire) || this.#attempts.has(wire) || this.#earlyAttempts.has(wire))
      doubt = 'a report may be about it';
    else if (byCommand === 'possible') doubt = 'it was never reported, and a command that was running may have sent it';
    else if (!owning.includes('certain')) doubt = "it was never reported, and its server may not be the agent's own";
    else if (agents.some((agent) => agent.mayLackReports)) doubt = 'its report may be among what was lost';
    else if (turns.some(({ endedAt }) => endedAt === null || agents.some((agent) => this.#mayBeUnread(agent, endedAt))))
      doubt = 'its turn has not ended';
    else if (turns.some((turn) => wasCutOff(wire, turn)) && !agents.every((agent) => this.#reportsFirst.get(agent)))
      doubt = 'its turn was cancelled, and this agent may report a call only once it is over';
    else if (turns.length === 0 && live && (wire.mcp.endedAt ?? asOf) > asOf - GRACE_MS)
      doubt = 'its report may yet come';
    return { accused: doubt === undefined, doubt };
  }

  /** Whether a failed request is one of several with equal arguments, and the report tells how the last of them ended. */
  #wasRepeated(wire: WireCall): boolean {
    const reports = this.#attempts.get(wire) ?? [];
    return reports.some(({ wire: joined, claims, end }) => {
      const failedEachTime = joined?.mcp.status === 'error' && claims.status === 'failed' && wire.start < end;
      return joined && (wire.start < joined.end || failedEachTime) && argumentKeyOf(joined) === argumentKeyOf(wire);
    });
  }

  #mayBeUnread({ connection }: AgentFold, at: number | null): boolean {
    const { asOf } = this.#run;
    return asOf === Number.NEGATIVE_INFINITY || (connection.live && (at ?? 0) > asOf);
  }

  /** The connections of the named server that are the agent's own. A test that it ran may have started others. */
  #recordingsOf({ servers }: Naming, agent: AgentFold): RecordedServer[] {
    const key = `${agent.connection.id} ${servers[0]?.names[0]}`;
    const isMeant = (server: RecordedServer): boolean =>
      mayServe(server, agent) && servers.some(({ names }) => isServerNamed(names, server));
    return getOrAdd(this.#recordings, key, () =>
      this.#run.servers.filter((one) => isMeant(one) && this.#isOwn(one, agent) === 'certain'),
    );
  }
}

/** The agents that we know call a server by its name in `mcpServers`, and may have more servers in their own config. */
function wasGivenOtherName({ entries }: RecordedServer, { label: { field, server, text } }: Naming): boolean {
  const stated = server ?? /^mcp__(.+)__/.exec(text)?.[1];
  const isUsed = ({ name }: GivenServer): boolean =>
    stated === undefined ? mentions(text, name) : plainWordsOf(stated) === plainWordsOf(name);
  return field === 'profile' && entries.length > 0 && !entries.some(isUsed);
}

/** A request that carries the id of a report is a failed attempt at that call, or one of a script's calls. */
function isPartOfItsOwner(wire: WireCall): boolean {
  const joined = wire.owner?.wire;
  if (!joined) return false;
  const isEqual = joined.mcp.tool === wire.mcp.tool && argumentKeyOf(joined) === argumentKeyOf(wire);
  return joined.sharesOwner || (isEqual && wire.mcp.status !== 'success');
}

/** An agent that answers `session/load` first may still be replaying, the user's old words too, when it is prompted. */
function mayBeHistory({ agent, report: { session, turn, entry } }: ReportedCall): boolean {
  const isOwn = ({ session: id, frame }: ExchangeRecord): boolean => id === session.id && frame < (turn?.frame ?? 0);
  const load = agent.log.records.findLast(isOwn);
  if (!turn || load?.method !== 'session/load') return false;
  const isOldPrompt = (one: Entry): boolean =>
    one.kind === 'message' && one.role === 'user' && one.frame !== turn.frame;
  return session.entries.some(
    (one) => one.frame > (load.responseFrame ?? turn.frame) && one.frame < entry.frame && isOldPrompt(one),
  );
}

/** A request for permission does not count, since not every call has one. */
function firstUpdateOf({ report: { entry, permissions }, start }: ReportedCall): number {
  return entry.frames.find((frame) => !permissions.some((one) => one.frame === frame)) ?? start;
}

function wasCutOff({ mcp }: WireCall, { cancelledAt }: Turn): boolean {
  return cancelledAt !== null && (mcp.endedAt ?? cancelledAt) >= cancelledAt;
}
