import { hasCrashed } from '../../model/endings.js';
import type { RunModel } from '../../model/run.js';
import type { PairedFrame } from '../../protocol/exchanges.js';
import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { excerptJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { outcomeOf } from '../expect/judge.js';
import { findJoinGaps, incompleteConnections, missingServers } from '../gaps.js';
import { whyNothingWasChecked } from '../idle-runs.js';
import { NAME, OBJECT, oneOf, validateOptions } from '../options.js';
import { callFaults } from './call-faults.js';
import {
  type CheckOptions,
  type CheckResult,
  type Fault,
  type Finding,
  LEVELS,
  type Level,
  RULE_IDS,
  RULE_LEVELS,
  type RuleId,
} from './findings.js';
import { FrameFaults } from './frame-faults.js';
import { openVerdicts } from './open-verdicts.js';
import { ToolSchemas } from './tool-schemas.js';

export type CheckReport = Omit<CheckResult, 'message' | 'run'>;

/** Checks a run as its frames come, and can report at any point. */
export class RunCheck {
  readonly #levels: Record<RuleId, Level> = { ...RULE_LEVELS };
  readonly #session: string | undefined;
  readonly #connections = new Map<string, FrameFaults>();
  readonly #schemas = new ToolSchemas();
  #frames = 0;

  constructor(options: CheckOptions = {}) {
    validateOptions('check options', options, { session: NAME, rules: OBJECT });
    validateOptions('rules', options.rules ?? {}, Object.fromEntries(RULE_IDS.map((rule) => [rule, oneOf(LEVELS)])));
    Object.assign(this.#levels, options.rules);
    this.#session = options.session;
  }

  include(connections: Connection[]): this {
    for (const connection of connections) {
      const known = this.#connections.get(connection.id);
      if (known) known.connection = connection;
      else this.#connections.set(connection.id, new FrameFaults(connection, (rule) => this.#isOn(rule)));
    }
    return this;
  }

  add(paired: PairedFrame): void {
    this.#frames++;
    this.#connections.get(paired.frame.connection)?.add(paired);
  }

  /** `isMeant` leaves out the faults of other sessions. */
  report(model: RunModel, backlogs: string[] = [], isMeant = (_fault: Omit<Fault, 'rule'>) => true): CheckReport {
    const connections = [...this.#connections.values()].filter(
      ({ connection }) => !model.secondTaps.has(connection.id),
    );
    const gaps = this.#gaps(model, backlogs);
    const ofSchemas = this.#isOn('tool-schema-mismatch') ? this.#schemas.faults(model.calls) : [];
    // A client refuses a result that breaks its tool's schema, which explains the failure that the agent reports.
    const refused = new Set(
      ofSchemas
        .filter(({ call, frame }) => frame === model.calls[(call ?? 0) - 1]?.wire?.endFrame)
        .map(({ call }) => call),
    );
    const faults = [
      ...[...callFaults(model)].filter(({ rule, call }) => rule !== 'unexplained-failure' || !refused.has(call)),
      ...connections.flatMap((connection) => connection.faults()),
      ...unansweredRequests(model),
      ...ofSchemas,
    ];
    const findings = [...faults.filter(isMeant), ...gaps]
      .flatMap(({ rule, ...fault }): Finding[] => {
        const level = this.#levels[rule];
        return level === 'off' ? [] : [{ rule, level, ...fault }];
      })
      .sort((one, other) => (one.frame ?? 0) - (other.frame ?? 0));

    const scope = { session: this.#session };
    const open = [...openVerdicts(model)].filter(isMeant);
    const reasons = [
      ...gaps.map(({ message }) => message),
      ...findJoinGaps(model, scope),
      ...whyNothingWasChecked(model, scope),
      ...open.filter(({ rules }) => rules.some((rule) => this.#levels[rule] === 'error')).map(({ message }) => message),
    ];
    const calls = model.calls.filter(
      ({ places }) => this.#session === undefined || places.some(({ session }) => session === this.#session),
    );
    return {
      outcome: outcomeOf(
        reasons.length === 0,
        findings.some(({ level }) => level === 'error'),
      ),
      findings,
      reasons,
      checked: {
        rules: RULE_IDS.filter((rule) => this.#isOn(rule)),
        frames: this.#frames,
        agents: model.agents.length,
        servers: new Set(model.servers.map(({ names }) => names[0])).size,
        calls: calls.length,
        joined: calls.filter(({ call }) => call.basis !== null).length,
        undecided: open.length,
      },
    };
  }

  #isOn(rule: RuleId): boolean {
    return this.#levels[rule] !== 'off';
  }

  #gaps(model: RunModel, backlogs: string[]): Fault[] {
    const gap = (message: string, connection: string | null = null, frame: number | null = null): Fault => ({
      rule: 'incomplete-recording',
      message,
      frame,
      connection,
      call: null,
    });
    return [
      ...backlogs.map((backlog) => gap(backlog)),
      ...[...this.#connections.values()].flatMap(({ connection, lastFrame }) =>
        incompleteConnections({ connections: hasWholeSessions(connection) ? [] : [connection] }).map((message) =>
          gap(message, connection.id, lastFrame),
        ),
      ),
      ...model.unrecordedServers.flatMap((server) =>
        missingServers({ ...model, unrecordedServers: [server] }, { session: this.#session }).map((message) =>
          gap(message, server.connection, server.frame),
        ),
      ),
    ];
  }
}

/** A subscription stays open by design, and a client ends its probe of a server's revision at once. */
function unansweredRequests({ exchanges, connections, calls, endings }: RunModel): Fault[] {
  const crashed = new Map(
    connections.filter(hasCrashed).map((one) => [one.id, `; the process ${endings.describe(one, 'meanwhile')}`]),
  );
  const saidAlready = new Set(calls.flatMap(({ call, death }) => (death && call.wire ? call.wire.frame : [])));
  const ended = new Map(
    connections.filter((one) => !one.live && hasWholeSessions(one)).map(({ id, protocol }) => [id, protocol]),
  );
  return exchanges
    .filter(
      ({ status, connection, protocol, bytes }) =>
        status === 'pending' && ended.get(connection) === protocol && bytes > 0,
    )
    .filter(
      ({ method, frame }) =>
        method !== 'subscriptions/listen' && method !== 'server/discover' && !saidAlready.has(frame),
    )
    .map(({ method, id, from, frame, connection }) => ({
      rule: 'unanswered-request',
      message: `the ${from}'s ${excerpt(method)} (id ${excerptJson(id)}) was never answered${crashed.get(connection) ?? ''}`,
      frame,
      connection,
      call: null,
    }));
}
