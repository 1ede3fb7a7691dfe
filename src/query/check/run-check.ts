import { frameOf } from '../../model/call.js';
import type { OpenVerdict } from '../../model/join/evidence.js';
import type { RunModel } from '../../model/run.js';
import type { PairedFrame } from '../../protocol/exchanges.js';
import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { excerpt } from '../../text/text.js';
import { outcomeOf } from '../expect/judge.js';
import { findJoinGaps } from '../gaps.js';
import { whyNothingWasChecked } from '../idle-runs.js';
import { NAME, OBJECT, oneOf, validateOptions } from '../options.js';
import { allEditFaults } from './edit-faults.js';
import { type CheckOptions, type CheckResult, type Finding, LEVELS, RULE_IDS, type RuleId } from './findings.js';
import { Handshake } from './handshake.js';
import { injectedInto } from './injected.js';
import { type CheckedRun, type Fault, nameOf, type Rule } from './rule.js';
import { incompleteRecording } from './rules/incomplete-recording.js';
import { RULES } from './rules.js';
import { ToolSchemas } from './tool-schemas.js';

export type CheckReport = Omit<CheckResult, 'message' | 'run'>;

/** A noisy server can break one rule on every line. */
const MAX_PER_RULE = 100;

/** What one rule has found in the frames of one connection. */
interface Watch {
  rule: Rule;
  test(paired: PairedFrame): string[];
  faults: Fault[];
  /** How many came after those that were kept. */
  more: number;
}

/** Checks a run as its frames come, and can report at any point. */
export class RunCheck {
  /** The rules that are on, each at the level that the user chose. */
  readonly #rules: (Rule & { id: RuleId })[];
  readonly #session: string | undefined;
  readonly #watched = new Map<string, { handshake: Handshake; watches: Watch[] }>();
  readonly #lastFrames = new Map<string, number>();
  readonly #schemas = new ToolSchemas();
  #frames = 0;

  constructor(options: CheckOptions = {}) {
    validateOptions('check options', options, { session: NAME, rules: OBJECT });
    validateOptions('rules', options.rules ?? {}, Object.fromEntries(RULE_IDS.map((rule) => [rule, oneOf(LEVELS)])));
    this.#rules = RULES.flatMap((rule) => {
      const level = options.rules?.[rule.id] ?? rule.level;
      return level === 'off' ? [] : { ...rule, level };
    });
    this.#session = options.session;
  }

  include(connections: Connection[]): this {
    // The rules about frames know these two protocols, and would misread the frames of another witness.
    for (const connection of connections.filter(({ protocol }) => ['acp', 'mcp'].includes(protocol))) {
      const known = this.#watched.get(connection.id);
      if (known) known.handshake.connection = connection;
      else this.#watched.set(connection.id, this.#watch(new Handshake(connection)));
    }
    return this;
  }

  add(paired: PairedFrame): void {
    const { number, connection } = paired.frame;
    this.#frames++;
    this.#lastFrames.set(connection, number);
    const { handshake, watches = [] } = this.#watched.get(connection) ?? {};
    for (const step of paired.steps) handshake?.add(step, paired.frame);
    for (const watch of watches) {
      for (const message of watch.test(paired)) {
        if (watch.faults.length < MAX_PER_RULE) watch.faults.push({ message, frame: number, connection, call: null });
        else watch.more++;
      }
    }
  }

  /** `isMeant` leaves out the faults of other sessions. */
  report(model: RunModel, backlogs: string[] = [], isMeant = (_fault: Fault) => true): CheckReport {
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
        return faults.map((fault) => ({ rule: rule.id, level: rule.level, ...fault }));
      })
      .filter((finding) => !isInjected(finding))
      .sort((one, other) => (one.frame ?? 0) - (other.frame ?? 0));

    const isError = (id: RuleId): boolean => this.#rules.some((rule) => rule.id === id && rule.level === 'error');
    const scope = { session: this.#session };
    const open = [...openVerdicts(model)].filter(isMeant);
    const reasons = [
      ...gaps.map(({ message }) => message),
      ...findJoinGaps(model, scope),
      ...whyNothingWasChecked(model, scope),
      ...open.filter(({ rules }) => rules.some(isError)).map(({ message }) => message),
    ];
    const calls = model.calls.filter(
      ({ places }) => this.#session === undefined || places.some(({ session }) => session === this.#session),
    );
    const hasError = findings.some(({ level }) => level === 'error');
    return {
      outcome: outcomeOf(reasons.length === 0, hasError),
      findings,
      reasons,
      checked: {
        rules: this.#rules.map(({ id }) => id),
        frames: this.#frames,
        agents: model.agents.length,
        servers: new Set(model.servers.map(({ names }) => names[0])).size,
        calls: calls.length,
        joined: calls.filter(({ call }) => call.basis !== null).length,
        undecided: open.length,
      },
    };
  }

  #watch(handshake: Handshake): { handshake: Handshake; watches: Watch[] } {
    const start = (rule: Rule) =>
      rule.watchFrames ? { rule, test: rule.watchFrames(handshake), faults: [], more: 0 } : [];
    return { handshake, watches: this.#rules.flatMap(start) };
  }

  *#faultsInFrames(id: string, { secondTaps }: RunModel): Iterable<Fault> {
    for (const [connection, { handshake, watches }] of this.#watched) {
      for (const { rule, faults, more } of watches) {
        if (rule.id !== id || secondTaps.has(connection)) continue;
        if (rule.needsEveryFrame && !hasWholeSessions(handshake.connection)) continue;
        const last = more > 0 && faults.at(-1);
        yield* last ? faults.with(-1, { ...last, message: `${last.message} (and ${more} more after it)` }) : faults;
      }
    }
  }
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
    if (open)
      yield { rules: open.mayBe.map((one) => RULE_OF[one]), message: about(excerpt(open.reason, 200)), ...place };
    else if (death && !death.isCertain)
      yield { rules: ['crashed-call'], message: about(`${death.message}; it may have been told to stop`), ...place };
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
