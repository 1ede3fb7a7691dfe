import { frameOf } from '../../model/call.js';
import { describeError } from '../../model/error-words.js';
import type { ExchangeRecord } from '../../model/exchange-log.js';
import type { RunModel } from '../../model/run.js';
import type { Session, Turn } from '../../model/session.js';
import { describeTokens } from '../../model/tokens.js';
import { sessionsWithin } from '../../query/call-turns.js';
import { listChanges } from '../../query/changes/changes.js';
import { factsOf } from '../../query/changes/facts.js';
import { changesOfTurns, type TurnChanges } from '../../query/changes/judge-turns.js';
import { describeCost } from '../../query/describe-entry.js';
import { TapsError } from '../../text/errors.js';
import { append } from '../../text/lists.js';
import { clockTime, elapsedMs, excerpt, formatDuration, printable, printableLines } from '../../text/text.js';
import { CHANGE_STYLE, patchLines } from '../change-printers.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { defineCommand, wholeNumberFlag } from '../command.js';
import { type Block, blockOfCall, blockOfEntry, blockOfExchange } from '../conversation-blocks.js';
import { JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { fit, jsonLine, onTerminal, paint, warn, writeLines } from '../output.js';

const LABEL_WIDTH = 12;
const MAX_LINES = 6;
const MAX_WIDTH = 200;
/** The reason for an error often comes last, so it is not cut to the width of a line. */
const MAX_ERROR_LENGTH = 1000;

/** What a client and a server say to each other to get started or keep going. */
const ROUTINE =
  /^(initialize|ping|server\/discover|tools\/call|tasks\/.*|logging\/setLevel|subscriptions\/listen|.*\/list)$/;

interface ShowOptions {
  full: boolean | undefined;
  /** With no `session` and no `turn`, all of the run is shown, also what belongs to no session. */
  session: string | undefined;
  turn: number | undefined;
}

type Printed = Pick<Block, 'label' | 'lines' | 'style' | 'isProse'>;

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    turn: wholeNumberFlag('Only this turn of each session', 1),
    full: { type: 'boolean', describe: 'Cut nothing short, and show the diffs and every other update too' },
    ...JSON_FLAG,
  },
  examples: ['taps show', 'taps show --turn 2 --full'],
  run: (args) =>
    writeLines(
      fromRun(chosenRun(args), function* (view) {
        const model = view.model(args.session);
        const sessions = chosenSessions(model, args);
        if (args.json && sessions.length === 0) warn('this run has no ACP session; taps calls --json lists its calls');
        if (args.json) {
          for (const request of failedRequests(model)) warn(excerpt(describeFailedRequest(request), 1000));
          return yield* sessions.map(jsonLine);
        }
        yield* runHeading(view.summary());
        yield* conversationLines(model, sessions, args);
      }),
    ),
});

/** A session comes with its subagents. */
function chosenSessions({ sessions }: RunModel, { session, turn }: ShowOptions): Session[] {
  const meant = sessionsWithin(sessions, session);
  if (turn === undefined) return meant;
  const having = meant.filter(({ turns }) => turns.length >= turn);
  if (having.length === 0) throw new TapsError('USAGE', `No session has a turn ${turn}.`);
  return having.map((one) => ({
    ...one,
    turns: one.turns.slice(turn - 1, turn),
    entries: one.entries.filter((entry) => entry.turn === turn),
  }));
}

/** The requests that failed, each session turn by turn, and then what the servers did outside all of them. */
function* conversationLines(model: RunModel, sessions: Session[], options: ShowOptions): Generator<string> {
  const unreported = new Map<string, Block[]>();
  for (const evidence of model.calls) {
    const { call, report } = evidence;
    if (report) continue;
    append(unreported, call.session ?? '', { ...blockOfCall(evidence), frame: frameOf(call), turn: call.turn });
  }

  const failed = failedRequests(model).filter(
    ({ session }) =>
      options.turn === undefined && (options.session === undefined || sessions.some(({ id }) => id === session)),
  );
  if (failed.length > 0) yield* ['', paint('bold', 'Failed requests')];
  for (const request of failed) {
    const lines = [errorLine(describeFailedRequest(request), options)];
    yield* blockLines({ label: `frame ${request.frame}`, lines, style: 'red', isProse: true }, options);
  }

  for (const session of sessions) {
    const entries = session.entries
      .filter(({ kind }) => options.full || kind !== 'other')
      .map((entry) => blockOfEntry(entry, model));
    const others = (unreported.get(session.id) ?? []).filter(({ turn }) =>
      session.turns.some(({ number }) => number === turn),
    );
    yield* ['', sessionHeading(session)];
    yield* turnLines([...entries, ...others].sort(byFrame), session, model, options);
  }
  if (options.session !== undefined || options.turn !== undefined) return;

  // A refused probe is how a client learns that the server is an older one.
  const isShown = ({ protocol, method, status }: ExchangeRecord): boolean =>
    protocol === 'mcp' &&
    method !== 'tools/call' &&
    (options.full || !ROUTINE.test(method) || (status === 'error' && method !== 'server/discover'));
  const rest = [...(unreported.get('') ?? []), ...model.exchanges.filter(isShown).map(blockOfExchange)].sort(byFrame);
  if (rest.length > 0) yield* ['', paint('bold', sessions.length > 0 ? 'Other MCP traffic' : 'MCP traffic')];
  for (const block of rest) yield* blockLines(block, options);
  if (failed.length + rest.length + sessions.length === 0)
    yield 'No sessions and no calls; taps frames shows what there is.';
}

/** What a client asked of an agent in vain, such as `session/new`. A prompt that failed is the end of its turn. */
function failedRequests({ exchanges, connections }: RunModel): ExchangeRecord[] {
  const live = new Set(connections.filter((connection) => connection.live).map(({ id }) => id));
  return exchanges.filter(
    ({ protocol, from, method, status, connection }) =>
      protocol === 'acp' &&
      from === 'client' &&
      method !== 'session/prompt' &&
      (status === 'error' || (status === 'pending' && !live.has(connection))),
  );
}

function describeFailedRequest({ method, status, error }: ExchangeRecord): string {
  if (status === 'pending') return `${method} was never answered`;
  return `${method} failed${error ? `: ${describeError(error)}` : ''}`;
}

function* turnLines(blocks: Block[], session: Session, model: RunModel, options: ShowOptions): Generator<string> {
  const turns = new Map(session.turns.map((turn) => [turn.number, turn]));
  const timed = model.connections.every(({ id, timed: hasTimes }) => hasTimes || id !== session.connection);
  const changes = new Map(
    changesOfTurns(model).flatMap((work) => (work.session.id === session.id ? [[work.turn, work]] : [])),
  );
  const lastOf = new Map(blocks.map((block) => [block.turn, block]));
  let section: string | undefined;
  for (const block of blocks) {
    const turn = turns.get(block.turn ?? 0);
    const heading = turn ? `Turn ${turn.number}` : block.replayed ? 'Replayed history' : 'Outside a turn';
    if (heading !== section)
      yield* ['', `${paint('cyan', heading)}${turn && timed ? paint('dim', `, ${clockTime(turn.startedAt)}`) : ''}`];
    section = heading;
    yield* blockLines(block, options);
    if (!turn || lastOf.get(block.turn) !== block) continue;
    yield* factLines(changes.get(turn), options);
    yield* blockLines(endOf(turn, timed, model, options), options);
  }
}

/** The facts stand right under the answer, so that a reader can hold one against the other. */
function* factLines(work: TurnChanges | undefined, options: ShowOptions): Generator<string> {
  const facts = work ? factsOf(work) : [];
  if (!work || facts.length === 0) return;
  yield* blockLines({ label: 'facts', lines: [facts.join(' · ')], style: 'bold', isProse: true }, options);
  for (const { change, path, verdict, note, patch } of options.full ? listChanges(work) : []) {
    const line = `${path}, ${verdict}${note ? `; ${note}` : ''}`;
    yield* blockLines({ label: change, lines: [line], style: CHANGE_STYLE[verdict] }, options);
    for (const line of patch ? patchLines(printableLines(patch)) : []) yield `  ${' '.repeat(LABEL_WIDTH)}${line}`;
  }
}

function sessionHeading({ id, title, cwd, parent, mode, cost }: Session): string {
  const details = [
    title && `"${excerpt(title)}"`,
    cwd && `in ${excerpt(cwd)}`,
    parent && `subagent of ${excerpt(parent)}`,
    mode && `mode ${excerpt(mode)}`,
    cost && describeCost(cost),
  ];
  return [paint('bold', `Session ${excerpt(id)}`), ...details.filter(Boolean)].join(', ');
}

function endOf(turn: Turn, timed: boolean, { runningTurns }: RunModel, options: ShowOptions): Printed {
  const { stopReason, error, endedAt, startedAt, tokens } = turn;
  const open = runningTurns.includes(turn) ? 'still running' : 'never ended';
  const how = error
    ? errorLine(`error: ${describeError(error)}`, options)
    : (stopReason ?? (endedAt === null ? open : 'ended'));
  const parts = [
    how,
    endedAt !== null && timed && formatDuration(elapsedMs(startedAt, endedAt)),
    tokens && describeTokens(tokens),
  ];
  return {
    label: 'stop',
    lines: [parts.filter(Boolean).join(', ')],
    style: stopReason === 'end_turn' ? 'dim' : 'yellow',
    isProse: error !== null || tokens !== null,
  };
}

function errorLine(text: string, { full }: ShowOptions): string {
  return full ? text : excerpt(text, MAX_ERROR_LENGTH);
}

/** Messages are shown whole; all else is cut short unless `full`. Lines after the first are indented, so none can pose as ours. */
function* blockLines({ label, lines, style, isProse }: Printed, { full }: ShowOptions): Generator<string> {
  const all = lines.flatMap((text) => text.trimEnd().split('\n'));
  const isCut = !full && !isProse;
  const width = onTerminal ? Math.max(40, (process.stdout.columns || 80) - LABEL_WIDTH - 2) : MAX_WIDTH;
  for (const [index, line] of (isCut ? all.slice(0, MAX_LINES) : all).entries()) {
    const text = isCut ? fit(line, width) : printable(line);
    yield `  ${paint('dim', (index === 0 ? label : '').padEnd(LABEL_WIDTH))}${index === 0 || isProse ? paint(style, text) : text}`.trimEnd();
  }
  if (isCut && all.length > MAX_LINES)
    yield `  ${' '.repeat(LABEL_WIDTH)}${paint('dim', `… ${all.length - MAX_LINES} more lines (--full)`)}`;
}

function byFrame(one: Block, other: Block): number {
  return one.frame - other.frame;
}
