import { Script } from 'node:vm';
import { hasMask } from '../../model/masks.js';
import type { CallEvidence } from '../../model/run.js';
import { codeOf, messageOf } from '../../text/errors.js';
import { canonicalJson, isObject, type JsonObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { Fault } from './findings.js';
import { compileSchema, loadDialects } from './schema-validator.js';

/** A recorded schema may have a pattern or a recursion that never ends. Each gets this long, and a little for each value. */
const SCHEMA_LIMIT_MS = 1000;
const VALUE_LIMIT_MS = 0.2;
/** After this many have run out of time, no more are tried. */
const MAX_TIMEOUTS = 3;

interface Job {
  root: 'arguments' | 'structuredContent';
  value: unknown;
  fault(problem: string): Fault;
}

/** Holds the arguments and results of calls against the schemas that their servers listed. */
export class ToolSchemas {
  /** A live run is checked again and again, and a value only once. */
  readonly #known = new WeakMap<object, string | null>();
  readonly #keys = new WeakMap<JsonObject, string>();
  #timeouts = 0;

  faults(calls: CallEvidence[]): Fault[] {
    const faults: Fault[] = [];
    const groups = new Map<string, { schema: JsonObject; jobs: (Job & { owner: object })[] }>();
    const add = (schema: unknown, owner: object, job: Job): void => {
      const known = this.#known.get(owner);
      if (known) faults.push(job.fault(known));
      if (known !== undefined || !isObject(schema)) return;
      const key = this.#keys.get(schema) ?? canonicalJson(schema);
      const group = groups.get(key) ?? { schema, jobs: [] };
      group.jobs.push({ ...job, owner });
      groups.set(key, group);
      this.#keys.set(schema, key);
    };

    for (const { call, wire } of calls) {
      if (!wire || (wire.masked && hasMask(wire.tool))) continue;
      const faultAt =
        (frame: number | null) =>
        (problem: string): Fault => ({
          rule: 'tool-schema-mismatch',
          message: `${excerpt(call.tool, 60)}: ${problem}`,
          frame,
          connection: call.wire?.connection ?? null,
          call: call.number,
        });
      const [ofRequest, ofResult] = [faultAt(wire.frames[0]), faultAt(wire.endFrame)];
      const { definition, result, listing } = wire;
      if (listing?.unlisted) faults.push(ofRequest('its server did not list such a tool'));
      if (listing?.changed) continue;
      add(definition?.inputSchema, wire, { root: 'arguments', value: wire.arguments, fault: ofRequest });
      if (wire.status !== 'success' || !result || !definition?.outputSchema) continue;
      if (result.structuredContent === undefined)
        faults.push(ofResult('it has an outputSchema, and its result no structuredContent'));
      else
        add(definition.outputSchema, result, {
          root: 'structuredContent',
          value: result.structuredContent,
          fault: ofResult,
        });
    }

    for (const { schema, jobs } of groups.values()) {
      const problems = this.#validate(schema, jobs);
      for (const [index, { owner, fault }] of jobs.entries()) {
        const problem = problems[index] ?? null;
        this.#known.set(owner, problem);
        if (problem) faults.push(fault(problem));
      }
    }
    return faults;
  }

  /** A schema that cannot be used is said once, at its first call. */
  #validate(schema: JsonObject, jobs: Job[]): (string | null)[] {
    if (this.#timeouts >= MAX_TIMEOUTS) return ['its schema was not checked, since others took too long'];
    const dialects = loadDialects(schema);
    const work = (): (string | null)[] => {
      const validate = compileSchema(schema, dialects);
      return jobs.map(({ root, value }) => validate(root, value));
    };
    try {
      const timeout = Math.ceil(SCHEMA_LIMIT_MS + jobs.length * VALUE_LIMIT_MS);
      return new Script('work()').runInNewContext({ work }, { timeout });
    } catch (error) {
      const isTimeout = codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      if (isTimeout) this.#timeouts++;
      return [`its schema was not checked: ${isTimeout ? 'that took too long' : excerpt(messageOf(error), 200)}`];
    }
  }
}
