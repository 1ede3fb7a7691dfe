import type { RunModel } from '../model/run.js';
import type { Session } from '../model/session.js';
import { AcpVersion, sessionIdOf } from '../protocol/acp.js';
import { ERROR } from '../protocol/error-codes.js';
import { type Exchange, pairFrames } from '../protocol/exchanges.js';
import type { Connection, Frame } from '../protocol/frame.js';
import { describesHttp } from '../protocol/http.js';
import type { Message, Notification, Request, Response } from '../protocol/message.js';
import { RunView } from '../query/run-view.js';
import type { MaskReader } from '../query/unmasking.js';
import { read } from '../store/reader.js';
import { stringifyJson } from '../text/json.js';

/** A run in memory, so that a replay holds no database open. */
export interface RecordedRun {
  name: string;
  model: RunModel;
  frames: Frame[];
  /** Why some of the run's journal is not among the frames. */
  backlogs: string[];
  masks: MaskReader;
}

/** The run must have `session`, if one is given. */
export function readRun(db: string, name: string, session?: string): RecordedRun {
  return read(db, (reader) => {
    const view = RunView.open(reader, name);
    return {
      name,
      model: view.model(session),
      frames: [...view.frames()],
      backlogs: view.backlogs,
      masks: view.maskKey,
    };
  });
}

interface Origin {
  /** The message's own JSON text. */
  line: string;
  frame: Frame;
  /** The time is 0 throughout a log without times. */
  at: number;
  fromClient: boolean;
}

export type RecordedRequest = Request & Origin & { response?: RecordedResponse; cancelled?: boolean };
export type RecordedResponse = Response & Origin & { request?: RecordedRequest };
/** `request` is the request that the notification cancels. */
export type RecordedNotification = Notification & Origin & { request?: RecordedRequest };
export type Recorded = RecordedRequest | RecordedResponse | RecordedNotification;

/** The messages of some connections, in order and linked to each other, as they were before any tap changed them. */
export function messagesOf(run: RecordedRun, connections: Connection[]): Recorded[] {
  const timed = new Set(connections.filter((connection) => connection.timed).map(({ id }) => id));
  const requests = new Map<Exchange | undefined, RecordedRequest>();
  const messages: Recorded[] = [];
  const received = run.frames.map((frame) => (frame.sent === undefined ? frame : { ...frame, sent: undefined }));
  for (const { frame, steps } of pairFrames(connections, received)) {
    // A message of a batch has no line of its own, and neither has one that HTTP only implies.
    const hasOwnLine = !frame.line.trimStart().startsWith('[') && !describesHttp(frame);
    for (const step of steps) {
      const origin: Origin = {
        line: hasOwnLine ? frame.line.trim() : lineOf(step.message),
        frame,
        at: timed.has(frame.connection) ? frame.at : 0,
        fromClient: frame.from === 'client',
      };
      if (step.kind === 'request') {
        const request = { ...step.message, ...origin };
        requests.set(step.exchange, request);
        messages.push(request);
      } else if (step.kind === 'response') {
        const response: RecordedResponse = { ...step.message, ...origin, request: requests.get(step.exchange) };
        if (response.request) response.request.response = response;
        messages.push(response);
      } else {
        const request = requests.get(step.exchange) ?? cancelledInAcp(step.message, frame, messages);
        if (request) request.cancelled = true;
        messages.push({ ...step.message, ...origin, request });
      }
    }
  }
  return messages;
}

function cancelledInAcp(
  { method, params }: Notification,
  frame: Frame,
  earlier: Recorded[],
): RecordedRequest | undefined {
  if (method !== '$/cancel_request') return undefined;
  return earlier.findLast(
    (message): message is RecordedRequest =>
      message.kind === 'request' &&
      message.id === params.requestId &&
      message.frame.from === frame.from &&
      message.frame.connection === frame.connection,
  );
}

function lineOf({ kind: _kind, ...members }: Message): string {
  const error = 'error' in members && members.error ? { code: ERROR.internal, ...members.error } : undefined;
  return stringifyJson({ jsonrpc: '2.0', ...members, error });
}

export function isClientRequest(message: Recorded): message is RecordedRequest & { fromClient: true } {
  return message.kind === 'request' && message.fromClient;
}

export function acpVersionOf(messages: Recorded[]): number {
  const version = new AcpVersion();
  for (const message of messages) version.add(message);
  return version.value;
}

/** The session that a message belongs to, or whose subagent's it is. Each launch of an agent may use the same ids. */
export function rootSessionOf(sessions: Session[], message: Recorded): Session | undefined {
  const { connection, number } = message.frame;
  const find = (id: string | null | undefined): Session | undefined => {
    const named = sessions.filter((session) => session.id === id && session.frame <= number);
    return named.findLast((session) => session.connection === connection) ?? named.at(-1);
  };
  const line = new Set<Session>();
  for (let next = find(sessionIdOf(message)); next && !line.has(next); next = find(next.parent)) line.add(next);
  return [...line].at(-1);
}
