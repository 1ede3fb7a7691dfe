import { frameOf } from '../model/call.js';
import type { ExchangeRecord } from '../model/exchange-log.js';
import { spell } from '../model/json.js';
import type { RunModel } from '../model/run.js';
import type { Session, Turn } from '../model/session.js';
import { clockTime, elapsedMs, excerpt, formatDuration, printable } from '../model/text.js';
import { type Block, blockOfCall, blockOfEntry, blockOfExchange } from './conversation-blocks.js';
import { fit, onTerminal, paint } from './output.js';

const LABEL_WIDTH = 12;
const MAX_LINES = 6;
const MAX_WIDTH = 200;

/** What a client and a server say to each other to get started or keep going. */
const ROUTINE =
  /^(initialize|ping|server\/discover|tools\/call|tasks\/.*|logging\/setLevel|subscriptions\/listen|.*\/list)$/;

interface Options {
  full: boolean;
  /** All of the run is shown, also what belongs to no session. */
  whole: boolean;
}

/** Each session turn by turn, and then what the servers did outside all of them. */
export function* conversationLines(model: RunModel, sessions: Session[], options: Options): Generator<string> {
  const unreported = new Map<string, Block[]>();
  for (const evidence of model.calls) {
    const { call, report } = evidence;
    if (report) continue;
    const key = call.session ?? '';
    const blocks = unreported.get(key) ?? [];
    blocks.push({ ...blockOfCall(evidence), frame: frameOf(call), turn: call.turn });
    unreported.set(key, blocks);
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
  if (!options.whole) return;

  const isShown = ({ protocol, method }: ExchangeRecord): boolean =>
    protocol === 'mcp' && method !== 'tools/call' && (options.full || !ROUTINE.test(method));
  const rest = [...(unreported.get('') ?? []), ...model.exchanges.filter(isShown).map(blockOfExchange)].sort(byFrame);
  if (rest.length > 0) yield* ['', paint('bold', sessions.length > 0 ? 'Other MCP traffic' : 'MCP traffic')];
  for (const block of rest) yield* blockLines(block, options);
  if (rest.length + sessions.length === 0) yield 'No sessions and no calls; taps frames shows what there is.';
}

function* turnLines(blocks: Block[], session: Session, model: RunModel, options: Options): Generator<string> {
  const turns = new Map(session.turns.map((turn) => [turn.number, turn]));
  const timed = model.connections.every(({ id, timed: hasTimes }) => hasTimes || id !== session.connection);
  const lastOf = new Map(blocks.map((block) => [block.turn, block]));
  let section: string | undefined;
  for (const block of blocks) {
    const turn = turns.get(block.turn ?? 0);
    const heading = turn ? `Turn ${turn.number}` : block.replayed ? 'Replayed history' : 'Outside a turn';
    if (heading !== section)
      yield* ['', `${paint('cyan', heading)}${turn && timed ? paint('dim', `, ${clockTime(turn.startedAt)}`) : ''}`];
    section = heading;
    yield* blockLines(block, options);
    if (turn && lastOf.get(block.turn) === block) yield* blockLines(endOf(turn, timed, model), options);
  }
}

function sessionHeading({ id, title, cwd, parent, mode, cost }: Session): string {
  const details = [
    title && `"${excerpt(title)}"`,
    cwd && `in ${excerpt(cwd)}`,
    parent && `subagent of ${excerpt(parent)}`,
    mode && `mode ${excerpt(mode)}`,
    cost && `${Number(cost.amount.toPrecision(4))} ${excerpt(cost.currency)}`,
  ];
  return [paint('bold', `Session ${excerpt(id)}`), ...details.filter(Boolean)].join(', ');
}

function endOf(turn: Turn, timed: boolean, { runningTurns }: RunModel): Pick<Block, 'label' | 'lines' | 'style'> {
  const { stopReason, error, endedAt, startedAt, tokens } = turn;
  const open = runningTurns.includes(turn) ? 'still running' : 'never ended';
  const how = error ? `error: ${spell(error.message)}` : (stopReason ?? (endedAt === null ? open : 'ended'));
  const parts = [
    how,
    endedAt !== null && timed && formatDuration(elapsedMs(startedAt, endedAt)),
    tokens && `${tokens.total} tokens`,
  ];
  return {
    label: 'stop',
    lines: [parts.filter(Boolean).join(', ')],
    style: stopReason === 'end_turn' ? 'dim' : 'yellow',
  };
}

/** Messages are shown whole; all else is cut short unless `full`. Lines after the first are indented, so none can pose as ours. */
function* blockLines(
  { label, lines, style, isProse }: Pick<Block, 'label' | 'lines' | 'style' | 'isProse'>,
  { full }: Options,
): Generator<string> {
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
