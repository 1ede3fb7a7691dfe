import type { Protocol } from '../../../../protocol/frame.js';
import type { Message, Response } from '../../../../protocol/message.js';
import { asObject } from '../../../../text/json.js';
import type { Side } from './entry.js';

const OWN_METHODS: Record<Protocol, RegExp> = {
  acp: /^(?:(?:session|fs|terminal|_?proxy)\/|authenticate$)/,
  mcp: /^(?:(?:tools|resources|prompts|sampling|roots)\/|server\/discover$|notifications\/initialized$)/,
};

/** The first match decides. Either side may send a method that is not here. */
const SENDERS: [RegExp, Side][] = [
  [
    /^(?:session\/(?:update|request_permission)|auth\/status_update|terminal\/(?!cancel$).*|(?:fs|elicitation)\/.*)$/,
    'peer',
  ],
  [/^(?:(?:_?proxy\/)?initialize|authenticate|logout|(?:session|auth|providers|terminal|tool_call)\/.*)$/, 'client'],
  [
    /^(?:(?:sampling|roots)\/|notifications\/(?:message$|(?:tools|prompts|resources|subscriptions|elicitation)\/))/,
    'peer',
  ],
  [
    /^(?:(?:tools|resources|prompts|completion|logging|server|subscriptions)\/|notifications\/(?:initialized$|roots\/))/,
    'client',
  ],
];

/** For each of these methods, the members of which a result has at least one. */
const RESULT_MEMBERS = new Map([
  ['initialize', ['protocolVersion']],
  ['session/new', ['sessionId']],
  ['session/prompt', ['stopReason', 'messageId']],
  ['session/request_permission', ['outcome']],
  ['fs/read_text_file', ['content']],
  ['terminal/create', ['terminalId']],
  ['terminal/output', ['output']],
  ['tools/list', ['tools']],
  ['tools/call', ['content', 'structuredContent', 'task', 'resultType']],
  ['elicitation/create', ['action', 'task']],
  ['sampling/createMessage', ['model', 'task']],
  ['roots/list', ['roots']],
]);

/** These say nothing without their parameters. */
const NEEDS_PARAMS =
  /^(?:tools\/call|resources\/read|prompts\/get|session\/(?:prompt|update|request_permission)|(?:fs|terminal)\/.*)$/;

/** Whether the logger seems to have left out the message's payload. */
export function lacksPayload(message: Message): boolean {
  return message.kind !== 'response' && NEEDS_PARAMS.test(message.method) && Object.keys(message.params).length === 0;
}

export function protocolOfMethod(message: Message): Protocol | undefined {
  if (message.kind === 'response') return undefined;
  return (['acp', 'mcp'] as const).find((protocol) => OWN_METHODS[protocol].test(message.method));
}

/** Tells the protocol of a log that has only its handshake. ACP counts its versions, and MCP dates them. */
export function protocolOfVersion(message: Message): Protocol | undefined {
  const { protocolVersion } = message.kind === 'response' ? asObject(message.result) : message.params;
  if (typeof protocolVersion === 'number') return 'acp';
  return typeof protocolVersion === 'string' ? 'mcp' : undefined;
}

export function senderOfMethod(method: string): Side | undefined {
  return SENDERS.find(([pattern]) => pattern.test(method))?.[1];
}

/**
 * Scores a response against a method: 1 if it has the form of that method's result, -1 if it lacks that form, and 0 if
 * its form says nothing.
 */
export function fitOf({ result, error }: Response, method: string): number {
  const members = RESULT_MEMBERS.get(method);
  if (error || !members) return 0;
  return members.some((member) => member in asObject(result)) ? 1 : -1;
}
