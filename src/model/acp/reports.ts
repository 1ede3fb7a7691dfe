import { emptyToolCall, mergeToolCallUpdate } from '../../protocol/tool-calls.js';
import { asNumber, asObject, asString, canonicalJson, isObject, type JsonObject, spell } from '../../text/json.js';
import type { PermissionEntry, Session, ToolCallEntry, Turn } from '../session.js';
import { entryAt, type Moment } from './moment.js';

/** A call as the user saw it, at a request for permission. */
export interface AskedCall {
  askedInput?: unknown;
  askedTitle?: string | null;
  askedKind?: string;
  askedDiffs?: JsonObject[];
  /** How many of `shownPaths` it had by then. */
  askedPathCount?: number;
}

/** What an agent said of one call. It may rename a call as it goes, so every name, title and `_meta` is kept. */
export interface Report extends AskedCall {
  entry: ToolCallEntry;
  session: Session;
  turn: Turn | undefined;
  connection: string;
  names: string[];
  titles: string[];
  metas: JsonObject[];
  /** Every terminal that its content has shown. */
  terminalIds: Set<string>;
  /** What the agent sent of a command in `_meta`, as Zed invites agents to. */
  streamed: { output?: string; exitCode?: number | undefined; signal?: string | undefined };
  /** Every path that its locations and diffs have had. */
  shownPaths: Set<string>;
  /** The last diffs that it showed. Its final content often replaces them. */
  shownDiffs: JsonObject[];
  /** The first text of its content, if that came before its end. Some agents show the arguments there. */
  earlyText?: { text: string; frame: number };
  /** The last frames that changed its content, and its raw output. */
  contentFrame: number;
  outputFrame: number;
  /** The frame that gave it its final status. */
  endFrame: number | null;
  /** The client asked to cancel this very call. */
  cancelAsked: boolean;
  endedAfterCancel: boolean;
  permissions: PermissionEntry[];
  /** What each of `permissions` showed. The report's own fields are those of the last. */
  askedCalls: AskedCall[];
  /** The input as the updates gave it. A request for permission may show another. */
  updatedInput?: unknown;
  /** The inputs and outputs that updates have given. A later one replaces them in the entry, and they still count. */
  inputs: unknown[];
  outputsSinceAsked: unknown[];
  /** The outputs from before each request for permission, with the frame of the last of them. */
  earlierOutputs: { frame: number; outputs: unknown[] }[];
  /** The call was begun again after its end, or with another input, so its id may be that of several calls. */
  mayBeSeveral?: boolean;
  /** The call was `completed`, and an update then began it anew or changed its input. */
  hasReplacedSuccess?: boolean;
  /** The call was `completed`, and a later update gave it a status that is not final. */
  isReopened?: boolean;
  masked: boolean;
}

const FINAL_STATUSES = ['completed', 'failed', 'cancelled'];

/** Titles can show progress, and `_meta` can stream output; the names are in the first few and the last. */
const FIRST_VERSIONS_KEPT = 8;
const LAST_VERSIONS_KEPT = 3;

/** Whether a call shows only in requests for permission, and in no update. */
export function isOnlyQuestion({ entry, permissions }: Report): boolean {
  return permissions.length === entry.frames.length;
}

/** Folds the tool call updates of one session. */
export class Reports {
  readonly all: Report[] = [];
  readonly #session: Session;
  readonly #live = new Map<string, Report>();
  readonly #replayed = new Map<string, Report>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** Takes the fields of any update or permission request. A call can first appear in either. */
  update(fields: JsonObject, moment: Moment): Report {
    const id = spell(fields.toolCallId);
    const report = this.#continued(id, fields, moment) ?? this.#start(id, moment);
    const { entry } = report;
    const { number, at, masked } = moment.frame;
    if (entry.frames.at(-1) !== number) entry.frames.push(number);
    report.masked ||= masked;

    if (replacesSuccess(report, fields)) report.hasReplacedSuccess = true;
    if (report.hasReplacedSuccess || beginsAgain(report, fields)) report.mayBeSeveral = true;
    const earlierStatus = entry.status;
    mergeToolCallUpdate(entry, fields, moment.version);
    // A call that failed and was tried again ends with its last status.
    if (earlierStatus === 'failed' && entry.status === 'completed') [report.endFrame, entry.endedAt] = [null, null];
    remember(report.names, asString(fields.name));
    remember(report.titles, asString(fields.title));
    remember(report.metas, isObject(fields._meta) ? fields._meta : undefined);
    if (fields.sessionUpdate && fields.rawInput) report.updatedInput = fields.rawInput;
    if (fields.sessionUpdate) remember(report.inputs, fields.rawInput);
    remember(report.outputsSinceAsked, fields.rawOutput);
    if (fields.rawOutput || asObject(fields._meta).terminal_exit) report.outputFrame = number;
    for (const { path } of [fields.locations, fields.content].flat().map(asObject))
      if (typeof path === 'string') report.shownPaths.add(path);
    noteContent(report, fields, number);
    noteStreamed(report, asObject(fields._meta));

    const isFinal = FINAL_STATUSES.includes(entry.status);
    report.isReopened = !isFinal && (earlierStatus === 'completed' || report.isReopened === true);
    if (report.endFrame === null) report.endedAfterCancel = report.cancelAsked || (report.turn?.cancelled ?? false);
    report.endFrame = isFinal ? (report.endFrame ?? number) : null;
    entry.endedAt = isFinal ? (entry.endedAt ?? at) : null;
    return report;
  }

  cancel(id: unknown): void {
    const report = this.#live.get(spell(id));
    if (report?.endFrame === null) report.cancelAsked = true;
  }

  #continued(id: string, fields: JsonObject, moment: Moment): Report | undefined {
    const live = this.#live.get(id);
    const replayed = this.#replayed.get(id);
    // No marker starts a replay, so the updates of a call that is still open can come among it.
    if (moment.replayed) return live && live.endFrame === null && live.turn?.endFrame === null ? live : replayed;
    const known = live ?? replayed;
    if (!known || isAnotherCall(known, fields, moment)) return undefined;
    return known === replayed && known.endFrame === null ? this.#start(id, moment, known) : known;
  }

  /** A replayed call that had not finished, and now goes on, becomes a live one. */
  #start(toolCallId: string, moment: Moment, replayed?: Report): Report {
    const entry: ToolCallEntry = {
      kind: 'tool-call',
      toolCallId,
      ...emptyToolCall(),
      ...replayed?.entry,
      ...entryAt(moment, {}),
      content: [...(replayed?.entry.content ?? [])],
      endedAt: null,
      frames: [],
      call: null,
    };
    const report: Report = {
      entry,
      session: this.#session,
      turn: moment.turn,
      connection: moment.frame.connection,
      names: [...(replayed?.names ?? [])],
      titles: [...(replayed?.titles ?? [])],
      metas: [...(replayed?.metas ?? [])],
      terminalIds: new Set(),
      streamed: {},
      shownPaths: new Set(),
      shownDiffs: [],
      contentFrame: 0,
      outputFrame: 0,
      endFrame: null,
      cancelAsked: false,
      endedAfterCancel: false,
      permissions: [],
      askedCalls: [],
      inputs: [],
      outputsSinceAsked: [],
      earlierOutputs: [],
      masked: false,
    };
    this.#session.entries.push(entry);
    this.all.push(report);
    (moment.replayed ? this.#replayed : this.#live).set(toolCallId, report);
    return report;
  }
}

/** An id should be unique in its session, but agents pass on whatever id the model chose. */
function isAnotherCall(
  known: Report,
  { sessionUpdate, status, title, rawInput }: JsonObject,
  { turn }: Moment,
): boolean {
  const laterTurn = turn !== undefined && turn !== known.turn;
  const isOver = known.endFrame !== null;
  const reopens = isOver && !FINAL_STATUSES.includes(asString(status) ?? '');
  const hasOtherInput =
    isOver && isObject(rawInput) && isObject(known.entry.rawInput) && spell(rawInput) !== spell(known.entry.rawInput);
  // An agent may announce a call only after it has asked, and closed it as refused.
  const asked = known.permissions.at(-1);
  const isAnnouncedLate = asked !== undefined && isDenial(asked, known.turn) && known.titles.includes(spell(title));
  if (sessionUpdate === 'tool_call') return laterTurn || (reopens && !isAnnouncedLate) || hasOtherInput;
  return laterTurn && typeof title === 'string' && typeof status === 'string' && (reopens || hasOtherInput);
}

/** A request for permission has no `sessionUpdate`, and may begin a call too. */
function beginsAgain({ endFrame, entry }: Report, { sessionUpdate = 'tool_call', rawInput }: JsonObject): boolean {
  if (sessionUpdate !== 'tool_call') return false;
  const hadInput = Object.keys(asObject(entry.rawInput)).length > 0;
  return endFrame !== null || (hadInput && isObject(rawInput) && spell(rawInput) !== spell(entry.rawInput));
}

/** ACP v2 begins a call with an update, so an update may be the next call under that id. One that only adds keys is not. */
function replacesSuccess({ entry }: Report, { status, title, rawInput }: JsonObject): boolean {
  if (entry.status !== 'completed') return false;
  const input = asObject(rawInput);
  const isChanged = ([key, value]: [string, unknown]): boolean =>
    canonicalJson(input[key] ?? null) !== canonicalJson(value);
  const beginsAnew = typeof title === 'string' && (status === 'pending' || status === 'in_progress');
  return beginsAnew || (Object.keys(input).length > 0 && Object.entries(asObject(entry.rawInput)).some(isChanged));
}

function remember<Value>(versions: Value[], value: Value | undefined): void {
  if (value === undefined || versions.includes(value)) return;
  if (versions.push(value) > FIRST_VERSIONS_KEPT + LAST_VERSIONS_KEPT) versions.splice(FIRST_VERSIONS_KEPT, 1);
}

function noteContent(report: Report, { content }: JsonObject, frame: number): void {
  if (content === undefined || content === null) return;
  report.contentFrame = frame;
  const items = [content].flat().map(asObject);
  const diffs = items.filter(({ type }) => type === 'diff');
  const text = asString(asObject(items[0]?.content).text);
  if (text && !FINAL_STATUSES.includes(report.entry.status)) report.earlyText ??= { text, frame };
  if (diffs.length > 0) report.shownDiffs = diffs;
  for (const { type, terminalId } of items)
    if (type === 'terminal' && typeof terminalId === 'string') report.terminalIds.add(terminalId);
}

function noteStreamed({ streamed }: Report, meta: JsonObject): void {
  const data = asString(asObject(meta.terminal_output_delta ?? meta.terminal_output).data);
  if (data !== undefined) streamed.output = (streamed.output ?? '') + data;
  if (meta.terminal_exit === undefined) return;
  const { exit_code, signal } = asObject(meta.terminal_exit);
  Object.assign(streamed, { exitCode: asNumber(exit_code), signal: asString(signal) });
}

/** An editor may answer the open requests a moment before it cancels their turn. */
const CANCEL_DELAY_MS = 1000;

/** A request that was dismissed is denied too, unless a cancel of its turn was the cause. */
export function isDenial({ outcome, withdrawn, endedAt }: PermissionEntry, turn: Turn | undefined): boolean {
  const isByCancel = turn?.cancelled && (turn.cancelledAt ?? 0) <= (endedAt ?? 0) + CANCEL_DELAY_MS;
  return !withdrawn && (outcome === 'denied' || (outcome === 'cancelled' && !isByCancel));
}
