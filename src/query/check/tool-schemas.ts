import { Script } from 'node:vm';
import type { Ajv, ValidateFunction } from 'ajv';
import { hasMask } from '../../model/masks.js';
import { attempt, codeOf, messageOf } from '../../text/errors.js';
import {
  asObject,
  canonicalJson,
  isObject,
  type JsonObject,
  spell,
  stringifyJson,
  withoutBigints,
} from '../../text/json.js';
import { append } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import { describeErrors, loadLibrary } from './libraries.js';

/** A recorded schema may have a pattern or a recursion that never ends. Each gets this long, and a little for each value. */
const SCHEMA_LIMIT_MS = 1000;
const VALUE_LIMIT_MS = 0.2;
/** After this many schemas have run out of time, no more are tried. */
const MAX_TIMEOUTS = 3;

/** The member `key` of a call or of a result, with the schema that it must follow. */
export interface Validated {
  schema: unknown;
  owner: { arguments?: unknown; structuredContent?: unknown };
  key: 'arguments' | 'structuredContent';
}

/** Holds the arguments and results of calls against the schemas that their servers listed. */
export class ToolSchemas {
  /** A live run is checked again and again, and a value only once. */
  readonly #known = new WeakMap<object, string | null>();
  readonly #keys = new WeakMap<JsonObject, string>();
  #timeouts = 0;

  /** The values that break their schemas, each with its problem. Equal schemas are compiled once. */
  *problemsOf<Value extends Validated>(values: Value[]): Iterable<[Value, string]> {
    const bySchema = new Map<string, Value[]>();
    for (const value of values) {
      const { schema, owner } = value;
      if (this.#known.has(owner) || !isObject(schema)) continue;
      const key = this.#keys.get(schema) ?? canonicalJson(schema);
      this.#keys.set(schema, key);
      append(bySchema, key, value);
    }
    for (const group of bySchema.values()) {
      const problems = this.#validate(asObject(group[0]?.schema), group);
      for (const [index, { owner }] of group.entries()) this.#known.set(owner, problems[index] ?? null);
    }
    for (const value of values) {
      const problem = this.#known.get(value.owner);
      if (problem) yield [value, problem];
    }
  }

  /** A schema that cannot be used is reported once, at its first call. */
  #validate(schema: JsonObject, values: Validated[]): (string | null)[] {
    if (this.#timeouts >= MAX_TIMEOUTS) return ['its schema was not checked, since others took too long'];
    const dialects = loadDialects(schema);
    const work = (): (string | null)[] => {
      const validate = compileSchema(schema, dialects);
      return values.map(({ key, owner }) => validate(key, owner[key]));
    };
    try {
      const timeout = Math.ceil(SCHEMA_LIMIT_MS + values.length * VALUE_LIMIT_MS);
      return new Script('work()').runInNewContext({ work }, { timeout });
    } catch (error) {
      const isTimeout = codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      if (isTimeout) this.#timeouts++;
      return [`its schema was not checked: ${isTimeout ? 'that took too long' : excerpt(messageOf(error), 200)}`];
    }
  }
}

/** Says what is wrong with a value, which it calls `root`. Null if nothing is for certain. */
type Validator = (root: string, value: unknown) => string | null;

const DRAFT_7 = 'ajv';
const DRAFT_2019 = 'ajv/dist/2019.js';
const DRAFT_2020 = 'ajv/dist/2020.js';

/** Anchors and classes of other languages, which JavaScript without Unicode mode would read as plain letters. */
const FOREIGN_SYNTAX = /\\[ACEGHKNPQRUVXZaehpz]|\\[ux]\{|\[:\^?[a-z]+:\]/;

/** The library takes a moment to load, which must not count against the time that a schema is given. */
function loadDialects({ $schema }: JsonObject): (typeof Ajv)[] {
  return dialectsOf($schema).map((name) => asObject({ ...loadLibrary<object>(name) }).default as typeof Ajv);
}

/** MCP's default is 2020-12. Its older revisions named none, and the 1.x SDK writes draft 7. */
function dialectsOf(declared: unknown): string[] {
  if (/draft-0\d/.test(spell(declared))) return [DRAFT_7];
  if (/2019-09/.test(spell(declared))) return [DRAFT_2019];
  return declared === undefined ? [DRAFT_2020, DRAFT_7] : [DRAFT_2020];
}

/** Uses the first dialect that can read the schema, and throws if none can. */
function compileSchema(schema: JsonObject, dialects: (typeof Ajv)[]): Validator {
  let metUnreadablePattern = false;
  const unreadable = {
    test(): boolean {
      metUnreadablePattern = true;
      return true;
    },
  };
  // Ajv tells patterns apart by their text.
  const regExp = (pattern: string) =>
    readPattern(pattern) ?? { ...unreadable, toString: () => `unreadable ${pattern}` };
  const plain = JSON.parse(stringifyJson({ ...schema, $schema: undefined, $async: undefined }), withTodaysKeywords);

  const compile = (Dialect: typeof Ajv): ValidateFunction =>
    new Dialect({
      strict: false,
      validateFormats: false,
      validateSchema: false,
      meta: false,
      logger: false,
      verbose: true,
      // In binary fractions, 19.99 is no multiple of 0.01.
      multipleOfPrecision: 6,
      code: { regExp: Object.assign(regExp, { code: 'readPattern' }) },
    })
      .removeKeyword('id')
      .compile(plain);

  let failure: unknown;
  for (const dialect of dialects) {
    try {
      const validate = compile(dialect);
      return (root, value) => {
        metUnreadablePattern = false;
        if (validate(withoutBigints(value)) || metUnreadablePattern) return null;
        // A mask has neither the form nor the length of what it stands for.
        const isAboutMask = validate.errors?.some(({ data }) => typeof data === 'string' && hasMask(data));
        return isAboutMask ? null : describeErrors(root, validate.errors);
      };
    } catch (error) {
      // A schema may refer to another document, which is never fetched.
      const { missingSchema } = asObject(error);
      if (missingSchema && missingSchema !== schema.$id) return () => null;
      failure ??= error;
    }
  }
  throw failure;
}

/** JSON Schema asks for Unicode mode, which refuses needless escapes that many patterns have. */
function readPattern(pattern: string): RegExp | undefined {
  const isForeign = FOREIGN_SYNTAX.test(pattern.replaceAll('\\\\', ''));
  return attempt(() => new RegExp(pattern, 'u')) ?? (isForeign ? undefined : attempt(() => new RegExp(pattern)));
}

/** Ajv refuses draft 4's form of exclusive bounds, and OpenAPI's `nullable` with no type. */
function withTodaysKeywords(key: string, value: unknown): unknown {
  if (!isObject(value) || ['properties', 'const'].includes(key)) return value;
  for (const [exclusive, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' }))
    if (typeof value[exclusive] === 'boolean') value[exclusive] = value[exclusive] ? value[bound] : undefined;
  if (typeof value.nullable === 'boolean' && value.type === undefined) delete value.nullable;
  return value;
}
