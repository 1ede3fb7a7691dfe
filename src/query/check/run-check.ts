import { frameOf } from '../../model/call.js';
import { isOutOfOrder } from '../../model/clocks.js';
import { FrameSessions } from '../../model/frame-filter.js';
import type { OpenVerdict } from '../../model/join/evidence.js';
import type { RunModel } from '../../model/run.js';
import { type PairedFrame, pairFrames } from '../../protocol/exchanges.js';
import type { Connection } from '../../protocol/frame.js';
import type { RunSecrets } from '../../store/masking/outgoing.js';
import { excerpt } from '../../text/text.js';
import { outcomeOf, type Subject } from '../expect/judge.js';
import { findJoinGaps } from '../gaps.js';
import { whyNothingWasChecked } from '../idle-runs.js';
import { FLAG, NAME, OBJECT, oneOf, validateOptions } from '../options.js';
import { ConnectionWatch } from './connection-watch.js';
import { allEditFaults, countComparedEdits } from './edit-faults.js';
import { type CheckOptions, type CheckResult, type Finding, LEVELS, type RuleId, ruleIds } from './findings.js';
import { injectedInto } from './injected.js';
import { topicOf } from './repeats.js';
import { type CheckedRun, type Fault, nameOf, type Rule } from './rule.js';
import { incompleteRecording } from './rules/incomplete-recording.js';
import { allRules } from './rules.js';
import { addressOf } from './sections.js';
import { ToolSchemas } from './tool-schemas.js';

export type CheckReport = Omit<CheckResult, 'message' | 'run'>;

/** Checks a run as its frames come, and can report at any point. */
export class RunCheck {
  /** The rules that are on, each at the level that the user chose. */
  readonly #rules: (Rule & { id: RuleId })[];
  readonly #session: string | undefined;
  readonly #watched = new Map<string, ConnectionWatch>();
  readonly #lastFrames = new Map<string, number>();
  readonly #schemas = new ToolSchemas();
  readonly #frameSessions = new FrameSessions();
  #frames = 0;

  constructor(options: CheckOptions = {}) {
    validateOptions('check options', options, { session: NAME, strict: FLAG, rules: OBJECT });
    validateOptions('rules', options.rules ?? {}, Object.fromEntries(ruleIds().map((rule) => [rule, oneOf(LEVELS)])));
    this.#rules = allRules().flatMap((rule) => {
      const level = options.rules?.[rule.id] ?? (options.strict ? 'error' : rule.level);
      return level === 'off' ? [] : { ...rule, level };
    });
    this.#session = options.session;
  }

  include(connections: Connection[]): this {
    // The rules about frames know these two protocols, and would misread the frames of another witness.
    for (const connection of connections.filter(({ protocol }) => ['acp', 'mcp'].includes(protocol))) {
      const known = this.#watched.get(connection.id);
      if (known) known.handshake.connection = connection;
      else this.#watched.set(connection.id, new ConnectionWatch(connection, this.#rules));
    }
    return this;
  }

  add(paired: PairedFrame): void {
    const { number, connection } = paired.frame;
    this.#frames++;
    if (this.#session !== undefined) this.#frameSessions.add(paired);
    this.#lastFrames.set(connection, number);
    this.#watched.get(connection)?.add(paired);
  }

  /** With `secrets`, the messages are masked. */
  report(model: RunModel, backlogs: string[] = [], secrets?: RunSecrets): CheckReport {
    const mask = (text: string): string => secrets?.maskMessage(text) ?? text;
    const isMeant = this.#filterBySession(model);
    const isInjected = injectedInto(model);
    const run: CheckedRun = {
      ...model,
      session: this.#session,
      backlogs,
      lastFrames: this.#lastFrames,
      schemas: this.#schemas,
      faultsOf: ({ id, test }) =>
        this.#rules.some((rule) => rule.id === id) ? [...(test?.(run) ?? []), ...this.#faultsInFrames(id, model)] : [],
    };
    // A gap in the recording bears on every session, and on the outcome even if its rule is off.
    const gaps = [...incompleteRecording.test(run)];
    const findings = this.#rules
      .flatMap((rule): Finding[] => {
        const faults = rule.id === incompleteRecording.id ? gaps : run.faultsOf(rule).filter(isMeant);
        return faults.map((fault) => this.#findingOf(rule, fault, mask));
      })
      .filter((finding) => !isInjected(finding))
      .sort((one, other) => (one.frame ?? 0) - (other.frame ?? 0));

    const isError = (id: RuleId): boolean => this.#rules.some((rule) => rule.id === id && rule.level === 'error');
    const scope = { session: this.#session };
    const open = [...openVerdicts(model)].filter(
      (one) => isMeant(one) && !one.rules.every((rule) => isInjected({ ...one, rule })),
    );
    const reasons = [
      ...gaps.map(({ message }) => message),
      ...findJoinGaps(model, scope),
      ...whyNothingWasChecked(model, scope),
      ...open.filter(({ rules }) => rules.some(isError)).map(({ message }) => message),
    ];
    const calls = model.calls.filter(
      ({ places }) => this.#session === undefined || places.some(({ session }) => session === this.#session),
    );
    const hasError = findings.some(({ level }) => level === 'error') && !isOutOfOrder(model.connections);
    return {
      outcome: outcomeOf(reasons.length === 0, hasError),
      findings,
      reasons: reasons.map(mask),
      checked: {
        rules: this.#rules.map(({ id }) => id),
        frames: this.#frames,
        agents: model.agents.length,
        servers: new Set(model.servers.map(({ names }) => names[0])).size,
        calls: calls.length,
        joined: calls.filter(({ call }) => call.basis !== null).length,
        edits: countComparedEdits(model, this.#session),
        undecided: open.length,
      },
    };
  }

  /** Leaves out the faults of other sessions. */
  #filterBySession(model: RunModel): (fault: Fault) => boolean {
    const session = this.#session;
    if (session === undefined) return () => true;
    const sessionOf = this.#frameSessions.of(model);
    // A set also visits what is added to it, so this finds the subagents of subagents.
    const meant = new Set([session]);
    for (const above of meant) for (const { id, parent } of model.sessions) if (parent === above) meant.add(id);
    return ({ call, frame }) =>
      (model.calls[(call ?? 0) - 1]?.places ?? []).some((place) => place.session === session) ||
      meant.has(sessionOf(frame ?? 0) ?? session);
  }

  #faultsInFrames(id: string, { secondTaps }: RunModel): Fault[] {
    return [...this.#watched].flatMap(([connection, watch]) => (secondTaps.has(connection) ? [] : watch.faultsOf(id)));
  }

  /** The topic is made of the masked message: with a part of a secret changed, the rest would not be found. */
  #findingOf(rule: Rule & { id: RuleId }, fault: Fault, mask: (text: string) => string): Finding {
    const { frame, connection, call, count = 1 } = fault;
    const message = mask(fault.message);
    const handshake = this.#watched.get(connection ?? '')?.handshake;
    const protocol = handshake?.connection.protocol;
    const section = protocol && (fault.section ?? rule.sections?.[protocol]);
    return {
      rule: rule.id,
      level: rule.level,
      message: count > 1 ? `${message} (and ${count - 1} more after it)` : message,
      frame,
      connection,
      call,
      topic: fault.topic === undefined ? topicOf(message) : mask(fault.topic),
      count,
      spec: protocol && section ? addressOf(protocol, handshake.version, section) : null,
    };
  }
}

/** Checks a run that has been folded already, with each rule at its own level. */
export function reportOn({ model, backlogs, frames, secrets }: Subject, session?: string): CheckReport {
  const check = new RunCheck({ session }).include(model.connections);
  for (const paired of pairFrames(model.connections, frames())) check.add(paired);
  return check.report(model, backlogs, secrets);
}

/** A fault of one of these rules, which the evidence neither proves nor rules out. */
export interface Suspicion extends Fault {
  rules: RuleId[];
}

const RULE_OF: Record<OpenVerdict['mayBe'][number], RuleId> = {
  phantom: 'phantom-call',
  contradicted: 'contradicted-call',
  unreported: 'unreported-call',
  'ran-after-denial': 'ran-after-denial',
};

export function* openVerdicts(model: RunModel): Generator<Suspicion> {
  const { calls, loneCommands, unreportedRequests } = model;
  for (const { rule, fault, doubt } of allEditFaults(model))
    if (doubt !== undefined) yield { ...fault, rules: [rule], message: `call ${fault.call}, ${fault.message}` };
  for (const evidence of calls) {
    const { call, open, death } = evidence;
    const place = {
      frame: frameOf(call),
      connection: call.wire?.connection ?? evidence.reportedOn ?? null,
      call: call.number,
    };
    const about = (reason: string): string => `call ${call.number}, ${nameOf(evidence)}: ${reason}`;
    const mayHaveDied = death?.isCertain === false;
    const rules = [
      ...(open?.mayBe ?? []).map((one) => RULE_OF[one]),
      ...(mayHaveDied ? (['crashed-call'] as const) : []),
    ];
    const reasons = [open && excerpt(open.reason, 200), mayHaveDied && `${death.message}; ${death.doubt}`];
    if (rules.length > 0) yield { rules, message: about(reasons.filter(Boolean).join('; ')), ...place };
  }
  for (const { session, entry, denial } of loneCommands) {
    if (!denial?.breach?.doubt) continue;
    const message = `the command ${excerpt(entry.command ?? '', 80)} may have run, though it was denied`;
    yield { rules: ['ran-after-denial'], message, frame: entry.frame, connection: session.connection, call: null };
  }
  for (const { session, entry } of unreportedRequests) {
    const work = entry.kind === 'file' ? `write ${excerpt(entry.path, 80)}` : `run ${excerpt(entry.command, 80)}`;
    const message = `the editor was asked to ${work} in frame ${entry.frame}, and no report is about that`;
    yield { rules: ['unreported-call'], message, frame: entry.frame, connection: session.connection, call: null };
  }
}
