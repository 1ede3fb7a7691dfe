import type { Ajv2020 } from 'ajv/dist/2020.js';
import type { Step } from '../../protocol/exchanges.js';
import type { Sender } from '../../protocol/frame.js';
import { stepWithin, withPlainProxyName } from '../../protocol/proxy.js';
import { asArray, asObject, excerptJson, type JsonObject } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import { describeErrors, loadLibrary } from './libraries.js';

const SUFFIXES = { request: 'Request', notification: 'Notification', response: 'Response' };

/** The SDK's schema of one ACP version. Its root accepts any params, so each message is held against its own method's. */
class AcpSchema {
  /** The name of each definition, by method, receiver and kind of message. */
  readonly #names = new Map<string, string>();
  readonly #methods = new Set<unknown>();
  readonly #updates = new Map<unknown, string>();
  readonly #definitions: JsonObject;
  readonly #ajv: Ajv2020;

  constructor(version: number) {
    const { $defs } = loadLibrary<JsonObject>(`@agentclientprotocol/sdk/schema/v${version}/schema.unstable.json`);
    this.#definitions = asObject($defs);
    for (const [name, definition] of Object.entries(asObject($defs))) {
      const { 'x-method': method, 'x-side': side } = asObject(definition);
      const suffix = Object.values(SUFFIXES).find((end) => name.endsWith(end));
      this.#methods.add(method);
      for (const receiver of side === 'agent' || side === 'client' ? [side] : ['agent', 'client'])
        this.#names.set(`${method} ${receiver} ${suffix}`, name);
    }
    const union = asObject(asObject($defs).SessionUpdate);
    const keyword = union.oneOf ? 'oneOf' : 'anyOf';
    for (const [index, branch] of asArray(union[keyword]).entries())
      this.#updates.set(
        asObject(asObject(asObject(branch).properties).sessionUpdate).const,
        `SessionUpdate/${keyword}/${index}`,
      );

    const library = loadLibrary<{ Ajv2020: typeof Ajv2020 }>('ajv/dist/2020.js');
    const options = { strict: false, validateFormats: false, validateSchema: false, meta: false, inlineRefs: false };
    this.#ajv = new library.Ajv2020({ ...options, verbose: true, code: { optimize: false } }).addSchema(
      { $defs },
      'acp',
    );
  }

  has(method: string): boolean {
    return this.#methods.has(method);
  }

  /** The constants of a union, or with a `key` the tags of its branches. */
  valuesOf(name: string, key?: string): string[] {
    const { anyOf, oneOf } = asObject(this.#definitions[name]);
    return asArray(anyOf ?? oneOf)
      .map((branch) => asObject(key ? asObject(asObject(branch).properties)[key] : branch).const)
      .filter((value) => typeof value === 'string');
  }

  /** `receiver` is the side that gets the request or notification. */
  problemOf(method: string, receiver: string, kind: Step['kind'], value: unknown): string | undefined {
    const name = this.#names.get(`${method} ${receiver} ${SUFFIXES[kind]}`);
    if (name === undefined) return kind === 'response' ? undefined : `it is no ${kind} that the ${receiver} receives`;
    if (method !== 'session/update') return this.#validate(name, kind === 'response' ? 'result' : 'params', value);

    const { sessionId, update } = asObject(value);
    const { sessionUpdate } = asObject(update);
    if (typeof sessionId !== 'string') return 'params.sessionId must be string';
    // The branch with no constant is that of v2, which is open to new kinds.
    const branch = this.#updates.get(sessionUpdate) ?? this.#updates.get(undefined);
    return branch
      ? this.#validate(branch, 'params.update', update)
      : `there is no update ${excerptJson(sessionUpdate ?? null)}`;
  }

  #validate(name: string, root: string, value: unknown): string | undefined {
    const validate = this.#ajv.getSchema(`acp#/$defs/${name}`);
    return !validate || validate(value) ? undefined : describeErrors(root, validate.errors);
  }
}

export const ACP_VERSIONS = [1, 2];
const schemas = new Map<number, AcpSchema>();
export const acpSchemaOf = (version: number): AcpSchema => getOrAdd(schemas, version, () => new AcpSchema(version));

/** A method that no version has is an extension, and no fault. */
export function acpProblemOf(step: Step, from: Sender, version: number): string | undefined {
  const sent = step.kind === 'response' ? step.exchange?.request.method : step.message.method;
  const method = sent && withPlainProxyName(sent);
  if (method === undefined || method.startsWith('_') || !ACP_VERSIONS.includes(version)) return undefined;
  const label = `${excerpt(method)}${step.kind === 'response' ? "'s result" : ''} is not valid in ACP v${version}`;
  if (!acpSchemaOf(version).has(method)) {
    const isOfAnother = step.kind !== 'response' && ACP_VERSIONS.some((other) => acpSchemaOf(other).has(method));
    return isOfAnother ? `${label}: that version has no such method` : undefined;
  }
  const requestedByClient = (from === 'client') !== (step.kind === 'response');
  // The SDKs take null for an empty result.
  const value = step.kind === 'response' ? (step.message.result ?? {}) : step.message.params;
  const problem = acpSchemaOf(version).problemOf(method, requestedByClient ? 'agent' : 'client', step.kind, value);
  if (problem) return `${label}: ${problem}`;
  const inner = stepWithin(step);
  // A greeting may have the form of another version than the one that its answer fixes.
  if (!inner || inner.exchange?.request.method === 'initialize') return undefined;
  const innerProblem = acpProblemOf(inner, from === 'client' ? 'agent' : 'client', version);
  return innerProblem && `within proxy/successor, ${innerProblem}`;
}
