import { META_PREFIX } from '../../model/mcp/server.js';
import type { PairedFrame, Step } from '../../protocol/exchanges.js';
import type { Connection, Frame, Sender } from '../../protocol/frame.js';
import { hasWholeSessions } from '../../protocol/frame.js';
import { describesHttp } from '../../protocol/http.js';
import type { RequestId } from '../../protocol/message.js';
import {
  asNumber,
  asObject,
  asString,
  excerptJson,
  isObject,
  type JsonObject,
  spell,
  stringifyJson,
} from '../../text/json.js';
import { isTooComplex } from '../../text/json-walk.js';
import { excerpt } from '../../text/text.js';
import { acpProblemOf } from './acp-schema.js';
import { acpNeeds, isOffered, mcpNeeds, type Need } from './capabilities.js';
import { envelopeProblemOf } from './envelope.js';
import type { Fault, RuleId } from './findings.js';
import { mcpProblemOf, STATELESS } from './mcp-schema.js';

/** A noisy server can break one rule on every line. */
const MAX_PER_RULE = 100;

/** Finds the faults of protocol on one connection, frame by frame. */
export class FrameFaults {
  connection: Connection;
  lastFrame: number | null = null;
  readonly #faults = new Map<RuleId, { kept: Fault[]; count: number }>();
  readonly #isOn: (rule: RuleId) => boolean;
  readonly #usedIds = new Set<string>();
  /** What the handshake's response fixed, which need not be what was asked for. */
  #version: string | number | undefined;
  #offered: { client?: JsonObject; peer?: JsonObject } = {};

  constructor(connection: Connection, isOn: (rule: RuleId) => boolean) {
    this.connection = connection;
    this.#isOn = isOn;
  }

  faults(): Fault[] {
    // Where frames were lost, a response's request may be among them.
    const kinds = [...this.#faults].filter(([rule]) => hasWholeSessions(this.connection) || rule !== 'orphan-response');
    return kinds.flatMap(([, { kept, count }]) =>
      kept.map((fault, index) =>
        count > kept.length && index === kept.length - 1
          ? { ...fault, message: `${fault.message} (and ${count - kept.length} more after it)` }
          : fault,
      ),
    );
  }

  add({ frame, steps, unreadable, json }: PairedFrame): void {
    this.lastFrame = frame.number;
    if (describesHttp(frame)) {
      this.#freeRefusedIds(steps, frame);
      return;
    }
    if (unreadable && !frame.cut && frame.note === undefined) this.#unreadable(frame);
    for (const step of steps) this.#negotiate(step, frame);
    // An importer has made up the shape of a frame whose payload was not logged.
    const isOriginal = !unreadable && steps.length > 0 && !(frame.note !== undefined && frame.masked);
    if (isOriginal && this.#isOn('invalid-message'))
      this.#report('invalid-message', frame, this.#problemOf(steps, frame, json));
    for (const step of steps) {
      this.#checkId(step, frame);
      this.#checkCapabilities(step, frame);
    }
  }

  #unreadable(frame: Frame): void {
    const { name, url } = this.connection;
    const line = excerpt(frame.line, 80);
    if (frame.from === 'client' || url !== null || isMeantAsMessage(frame))
      this.#report('invalid-message', frame, `the ${frame.from} sent what is no JSON-RPC that we can read: ${line}`);
    else this.#report('stdout-noise', frame, `${excerpt(name)} wrote to stdout what is no message: ${line}`);
  }

  #negotiate(step: Step, { from }: Frame): void {
    const request = step.exchange?.request;
    if (step.kind !== 'response' || !request || from === 'client' || step.message.error) return;
    const result = asObject(step.message.result);
    if (request.method === 'server/discover') this.#offered.peer = asObject(result.capabilities);
    if (request.method !== 'initialize') return;
    this.#version = asString(result.protocolVersion) ?? asNumber(result.protocolVersion);
    // A client that asked for another version may have offered its capabilities in that version's form.
    const isSame = this.connection.protocol === 'mcp' || request.params.protocolVersion === this.#version;
    const { clientCapabilities, capabilities } = request.params;
    this.#offered = {
      client: isSame || isObject(clientCapabilities) ? asObject(clientCapabilities ?? capabilities) : undefined,
      peer: asObject(result.agentCapabilities ?? result.capabilities),
    };
  }

  /** With no handshake each request says its own. Without a session, several clients may be sharing the connection. */
  #versionOf(step: Step, { http }: Frame): string | number | undefined {
    const request = step.exchange?.request;
    const isOffer = step.kind === 'request' && request?.method === 'initialize';
    if (this.connection.protocol === 'acp') return isOffer ? asNumber(request.params.protocolVersion) : this.#version;
    const own = asString(asObject(request?.params._meta)[`${META_PREFIX}protocolVersion`]);
    if (http?.sessionless) return own ?? asString(asObject(http.headers)['mcp-protocol-version']);
    // The first request that was served speaks for those that forget.
    if (step.kind === 'response' && !step.message.error) this.#version ??= own;
    return isOffer ? undefined : (own ?? this.#version);
  }

  #problemOf(steps: Step[], frame: Frame, json: unknown): string | undefined {
    const { protocol } = this.connection;
    for (const step of steps) {
      const version = this.#versionOf(step, frame);
      const envelope = step === steps[0] && envelopeProblemOf(json, protocol, version);
      if (envelope) return `the ${frame.from} sent a message that is not valid JSON-RPC here: ${envelope}`;
      if (step.kind === 'response' && step.message.error) continue;
      // A client may offer one version in the form of both, and only the response settles it.
      const isOffer = step.kind === 'request' && step.message.method === 'initialize';
      const problem =
        protocol === 'mcp'
          ? mcpProblemOf(step, frame.from, asString(version))
          : acpProblemOf(step, frame.from, Number(version));
      if (problem && !(isOffer && protocol === 'acp' && !acpProblemOf(step, frame.from, 1))) return problem;
    }
    return undefined;
  }

  #checkId(step: Step, frame: Frame): void {
    if (step.kind === 'notification') return;
    const { id } = step.message;
    if (step.kind === 'response') {
      // An error with no id is the answer to a line that could not be read.
      if (!step.exchange && !(id === null && step.message.error))
        this.#report(
          'orphan-response',
          frame,
          `the ${frame.from} answered id ${excerptJson(id)}, which no open request has`,
        );
      return;
    }
    const mustBeNew =
      this.connection.protocol === 'mcp' &&
      String(this.#versionOf(step, frame) ?? '') < STATELESS &&
      !frame.http?.sessionless;
    const key = keyOfId(frame.from, id);
    const when = step.exchange.ambiguous
      ? 'while another request with it was open'
      : 'again, which MCP forbids within a session';
    if (step.exchange.ambiguous || (mustBeNew && this.#usedIds.has(key)))
      this.#report('reused-id', frame, `the ${frame.from} used id ${excerptJson(id)} ${when}`);
    if (mustBeNew) this.#usedIds.add(key);
  }

  /** What HTTP refused never reached the session. The SDKs send it again as it was, once they have signed in. */
  #freeRefusedIds(steps: Step[], { http }: Frame): void {
    if (Number(http?.status) >= 400)
      for (const { exchange } of steps) this.#usedIds.delete(keyOfId('client', exchange?.request.id ?? null));
  }

  #checkCapabilities(step: Step, frame: Frame): void {
    const version = this.#versionOf(step, frame);
    const uses: [string, Need[]][] =
      step.kind === 'response'
        ? Object.values(asObject(asObject(step.message.result).inputRequests))
            .map((input) => spell(asObject(input).method))
            .map((method) => [method, mcpNeeds(method, STATELESS)])
        : [[step.message.method, this.#needsOf(step.message.method, step.message.params, version)]];
    for (const [method, needs] of uses) {
      for (const [side, path] of needs) {
        const capabilities = this.#offeredBy(side, step, frame);
        const who = side === 'client' ? side : this.connection.protocol === 'acp' ? 'agent' : 'server';
        if (capabilities && !isOffered(capabilities, path))
          this.#report(
            'capability-not-offered',
            frame,
            `${excerpt(method)} needs ${excerpt(path)}, which the ${who} did not offer`,
          );
      }
    }
  }

  #offeredBy(side: Need[0], step: Step, { http }: Frame): JsonObject | undefined {
    if (side === 'peer') return this.#offered.peer;
    const own = asObject(step.exchange?.request.params._meta)[`${META_PREFIX}clientCapabilities`];
    if (isObject(own)) return own;
    return http?.sessionless ? undefined : this.#offered.client;
  }

  #needsOf(method: string, params: JsonObject, version: string | number | undefined): Need[] {
    return this.connection.protocol === 'acp'
      ? acpNeeds(method, params, Number(version))
      : mcpNeeds(method, asString(version));
  }

  #report(rule: RuleId, { number, connection }: Frame, message: string | undefined): void {
    if (message === undefined) return;
    const faults = this.#faults.get(rule) ?? { kept: [], count: 0 };
    this.#faults.set(rule, faults);
    if (faults.count++ < MAX_PER_RULE) faults.kept.push({ rule, message, frame: number, connection, call: null });
  }
}

function keyOfId(from: Sender, id: RequestId): string {
  return `${from} ${stringifyJson(id)}`;
}

/** A message that is malformed, nested too deeply or cut off by a kill is no log line. */
function isMeantAsMessage({ line, unterminated }: Frame): boolean {
  if (isTooComplex(line)) return line.startsWith('{');
  try {
    return [JSON.parse(line)].flat().some((value) => 'jsonrpc' in asObject(value));
  } catch {
    return unterminated && line.startsWith('{');
  }
}
