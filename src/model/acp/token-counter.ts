import { asNumber, asObject, type JsonObject } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import type { Profile } from '../agents/profile.js';
import { roleOf } from '../agents/roles.js';
import type { Entry, Session, Tokens, Turn } from '../session.js';
import { readUsage, sumTokens } from '../tokens.js';
import type { Moment } from './moment.js';
import type { Reports } from './reports.js';

export interface CountingAgent {
  version: number;
  profile: Profile;
}

/** What a turn's updates have said of its tokens. */
interface Updates {
  sum: Tokens | null;
  largest: number;
  /** The most that the context held. */
  context: number;
}

/** The model is asked again after each of these. */
const ACTIONS: Entry['kind'][] = ['tool-call', 'permission', 'file', 'terminal', 'subagent'];
/** A turn ends for one of these reasons after its model was asked, or possibly while it was being asked. */
const MODEL_STOPS = ['end_turn', 'max_tokens', 'max_turn_requests', 'cancelled'];
/** An agent may only estimate its context, or give it a request late. */
const CONTEXT_MARGIN = 2;

/**
 * Gives the turns of one session on one connection their tokens. ACP v1 describes the count at a turn's end both as the
 * turn's and as the session's, and some agents give only their last model request's. An unknown agent's counts are marked
 * with each reading that its figures have not ruled out.
 */
export class TokenCounter {
  /** The most that a turn took, where its count is partial only because the agent gave a higher total too. */
  readonly ceilings = new Map<Turn, number>();
  readonly #session: Session;
  readonly #agent: CountingAgent;
  readonly #reports: Reports;
  readonly #updates = new Map<Turn, Updates>();
  /** The counts that ended turns, in order. */
  readonly #counts = new Map<Turn, Tokens>();
  #latest: Tokens | undefined;
  #isNewSession = false;
  #mayAccumulate = true;
  /** The counts that are partial if they are only the last request's. Undefined once that is ruled out. */
  #ofSeveralRequests: Tokens[] | undefined = [];

  constructor(session: Session, agent: CountingAgent, reports: Reports) {
    this.#reports = reports;
    this.#session = session;
    this.#agent = agent;
  }

  /** The session has no past that a count could include. */
  sessionCreated(): void {
    this.#isNewSession = true;
  }

  /** Returns true for an empty chunk that is only there to carry `_meta.usage`. */
  update(update: JsonObject, { turn, replayed }: Moment): boolean {
    // The count in a state is that of the turn's end.
    const usage = update.sessionUpdate === 'state_update' ? null : readUsage(asObject(update._meta).usage);
    const context = update.sessionUpdate === 'usage_update' ? asNumber(update.used) : undefined;
    if (turn && (usage || context)) this.#note(turn, usage, context);
    // An agent may ask its model again after the turn, as when a command in the background ends.
    const before = !turn && !replayed && usage?.total ? this.#session.turns.at(-1)?.tokens : undefined;
    if (before) before.mayBePartial = true;
    return usage !== null && asObject(update.content).text === '';
  }

  /** Takes the prompt's result, or the state that ended the turn. */
  turnEnded(turn: Turn, { usage, _meta }: JsonObject): void {
    const inMeta = readUsage(asObject(_meta).usage);
    const tokens = readUsage(usage, this.#agent.profile.countsThoughtsApart) ?? inMeta;
    const sum = this.#updates.get(turn)?.sum;
    const hasMore = tokens && sum && sum.total > tokens.total;
    if (tokens && !(hasMore && this.#countsEachRequest)) {
      // The counts on its updates add up to more, unless they are a running total.
      tokens.mayBePartial ||= Boolean(hasMore) || (inMeta?.total ?? 0) > tokens.total;
      turn.tokens = tokens;
      this.#mark(turn, tokens);
      this.#markLeftOut(turn, tokens, this.#agent.profile.otherTokenTotalOf(asObject(_meta)));
      this.#counts.set(turn, tokens);
      this.#latest = tokens;
    } else if (sum && this.#countsEachRequest && !turn.cancelled && !turn.error) {
      // A request that is broken off gets no count.
      turn.tokens = sum;
    }
  }

  /** The fewest tokens that those of the turns that are this counter's can have taken, under any reading. */
  leastSpentIn(chosen: ReadonlySet<Turn>): number {
    let least = 0;
    for (const [turn, { sum, largest }] of this.#updates)
      if (chosen.has(turn) && !this.#counts.has(turn))
        least += this.#countsEachRequest ? (sum?.total ?? 0) : this.#isFirst(turn) ? largest : 0;

    let before = this.#isNewSession ? { number: 0, total: 0 } : undefined;
    for (const [turn, { total, mayBeCumulative }] of this.#counts) {
      // The growth of a cumulative count is shared by all the turns since the last count.
      const ownsGrowth =
        before && this.#session.turns.slice(before.number, turn.number).every((one) => chosen.has(one));
      if (chosen.has(turn) && !mayBeCumulative) least += total;
      else if (before && ownsGrowth) least += total - before.total;
      before = { number: turn.number, total };
    }
    return least;
  }

  get #countsEachRequest(): boolean {
    return this.#agent.profile.tokenCounts === 'each-request';
  }

  #isFirst({ number }: Turn): boolean {
    return number === 1 && this.#isNewSession;
  }

  #note(turn: Turn, usage: Tokens | null, context = 0): void {
    const known = getOrAdd(this.#updates, turn, () => ({ sum: null, largest: 0, context: 0 }));
    known.context = Math.max(known.context, context);
    if (!usage) return;
    // No protocol describes `_meta.usage`, so an unknown agent's may be a running total.
    const mayBeCumulative = !this.#countsEachRequest && (known.sum !== null || !this.#isFirst(turn));
    known.sum = known.sum ? sumTokens([known.sum, usage]) : usage;
    known.largest = Math.max(known.largest, usage.total);
    turn.tokens = known.sum && { ...known.sum, mayBePartial: true, mayBeCumulative };
  }

  #mark(turn: Turn, tokens: Tokens): void {
    const { version, profile } = this.#agent;
    const entries = this.#entriesIn(turn);
    const actions = entries.filter(({ kind }) => ACTIONS.includes(kind));
    // In v1 a subagent has no turns, and so no counts of its own.
    const hasSession = version < 2 && actions.some(({ kind }) => kind === 'subagent');
    const omitsSubagent = !profile.countsSubagentTokens && (hasSession || this.#delegatesIn(turn));
    // Some providers give no usage or only a part of it, and their agents pass the rest on as zero.
    const isTooLow = tokens.input === 0 || tokens.total * CONTEXT_MARGIN < (this.#updates.get(turn)?.context ?? 0);
    const mayHaveAskedModel =
      actions.length > 0 || entries.some(isOutput) || MODEL_STOPS.includes(turn.stopReason ?? '');
    tokens.mayBePartial ||= (isTooLow && mayHaveAskedModel) || omitsSubagent || profile.tokenCounts === 'last-request';
    if (version >= 2 || profile.tokenCounts === 'turn' || profile.tokenCounts === 'last-request') return;
    this.#markCumulative(turn, tokens, actions.length > 0);
    this.#markLastRequest(turn, tokens, actions.length > 0);
  }

  #markLeftOut(turn: Turn, tokens: Tokens, otherTotal: number): void {
    if (otherTotal <= tokens.total) return;
    if (!tokens.mayBePartial) this.ceilings.set(turn, otherTotal);
    tokens.mayBePartial = true;
    this.#ofSeveralRequests = this.#ofSeveralRequests?.filter((one) => one !== tokens);
  }

  /** A cumulative count never falls, and stands still only while the model is not asked. */
  #markCumulative(turn: Turn, tokens: Tokens, hasActed: boolean): void {
    if (!this.#mayAccumulate) return;
    const growth = tokens.total - (this.#latest?.total ?? Number.NEGATIVE_INFINITY);
    this.#mayAccumulate = growth > 0 || (growth === 0 && !hasActed);
    if (this.#mayAccumulate) tokens.mayBeCumulative = !this.#isFirst(turn);
    else for (const earlier of this.#counts.values()) earlier.mayBeCumulative = false;
  }

  /** One request cannot take more input than the context held. */
  #markLastRequest(turn: Turn, tokens: Tokens, hasActed: boolean): void {
    const context = this.#updates.get(turn)?.context;
    if (context && tokens.input - tokens.cachedWrite > context * CONTEXT_MARGIN) {
      for (const earlier of this.#ofSeveralRequests ?? []) earlier.mayBePartial = false;
      this.#ofSeveralRequests = undefined;
    } else if (this.#ofSeveralRequests && hasActed && !tokens.mayBePartial) {
      tokens.mayBePartial = true;
      this.#ofSeveralRequests.push(tokens);
    }
  }

  #delegatesIn({ frame }: Turn): boolean {
    const { all } = this.#reports;
    const own = all.slice(all.findLastIndex(({ entry }) => entry.frame < frame) + 1);
    const { profile } = this.#agent;
    return own.some((report) => roleOf(report, profile, profile.toolOf(report)) === 'delegate');
  }

  #entriesIn({ frame }: Turn): Entry[] {
    const { entries } = this.#session;
    return entries.slice(entries.findLastIndex((entry) => entry.frame < frame) + 1);
  }
}

/** Words, thoughts and plans take output tokens. */
function isOutput(entry: Entry): boolean {
  return entry.kind === 'plan' || (entry.kind === 'message' && entry.role !== 'user');
}
