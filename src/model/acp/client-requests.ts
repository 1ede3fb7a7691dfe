import type { PermissionOption } from '@agentclientprotocol/sdk';
import type { Frame } from '../../protocol/frame.js';
import type { Response } from '../../protocol/message.js';
import { asObject, asObjects, asString, isObject, type JsonObject } from '../../text/json.js';
import type { FileEntry, PermissionEntry } from '../session.js';
import { entryAt, type Moment } from './moment.js';
import type { AskedCall, Report } from './reports.js';

/** What becomes of the client's response to a request of the agent's. */
export type OnResponse = (response: Response, frame: Frame) => void;

/** The tool call that a permission request is about, in the form of an update. */
export function subjectOf(params: JsonObject): JsonObject | undefined {
  const subject = asObject(params.subject);
  const fields = asObject(params.toolCall ?? subject.toolCall ?? { toolCallId: subject.toolCallId });
  if ((fields.toolCallId ?? undefined) === undefined) return undefined;
  // OpenCode asks with the empty input that it first had, after an update has given the real one.
  return isObject(fields.rawInput) && Object.keys(fields.rawInput).length === 0
    ? { ...fields, rawInput: undefined }
    : fields;
}

export function permissionRequested(
  params: JsonObject,
  report: Report | undefined,
  moment: Moment,
): [PermissionEntry, OnResponse] {
  const subject = asObject(params.subject);
  const entry: PermissionEntry = {
    kind: 'permission',
    ...entryAt(moment, params),
    toolCallId: report?.entry.toolCallId ?? null,
    title: asString(params.title) ?? report?.entry.title ?? null,
    command: subject.type === 'command' ? (asString(subject.command) ?? null) : null,
    terminalId: asString(subject.terminalId) ?? null,
    options: asObjects(params.options) as PermissionOption[],
    optionId: null,
    outcome: 'pending',
    withdrawn: false,
    endFrame: null,
    endedAt: null,
  };
  report?.permissions.push(entry);
  if (report) {
    report.earlierOutputs.push({ frame: report.outputFrame, outputs: report.outputsSinceAsked });
    const asked: AskedCall = {
      askedInput: report.entry.rawInput,
      askedTitle: report.entry.title,
      askedKind: report.entry.toolKind,
      askedDiffs: report.shownDiffs,
      askedPathCount: report.shownPaths.size,
    };
    report.askedCalls.push(asked);
    Object.assign(report, asked, { outputsSinceAsked: [] });
  }
  const onResponse: OnResponse = ({ result }, frame) => {
    const { outcome, optionId } = asObject(asObject(result).outcome);
    entry.optionId = asString(optionId) ?? null;
    entry.outcome = outcome === 'cancelled' ? 'cancelled' : meaningOf(outcome === 'selected' ? entry : undefined);
    entry.endFrame = frame.number;
    entry.endedAt = frame.at;
  };
  return [entry, onResponse];
}

/** "Selected" says nothing by itself, and neither does an option's id: only its kind does. */
function meaningOf(entry: PermissionEntry | undefined): PermissionEntry['outcome'] {
  // An agent may give one id to several options by mistake.
  const kinds = entry?.options.filter(({ optionId }) => optionId === entry.optionId).map(({ kind }) => kind) ?? [];
  const allows = kinds.some((kind) => kind === 'allow_once' || kind === 'allow_always');
  const rejects = kinds.some((kind) => kind === 'reject_once' || kind === 'reject_always');
  if (allows === rejects) return 'unknown';
  return allows ? 'allowed' : 'denied';
}

export function fileRequested(
  action: FileEntry['action'],
  params: JsonObject,
  moment: Moment,
): [FileEntry, OnResponse] {
  const entry: FileEntry = {
    kind: 'file',
    ...entryAt(moment, params),
    action,
    path: asString(params.path) ?? '',
    content: asString(params.content) ?? null,
    status: 'pending',
    error: null,
  };
  const onResponse: OnResponse = ({ result, error }) => {
    entry.status = error ? 'error' : 'success';
    entry.error = error;
    entry.content ??= asString(asObject(result).content) ?? null;
  };
  return [entry, onResponse];
}
