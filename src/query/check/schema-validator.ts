import type { Ajv, ValidateFunction } from 'ajv';
import { hasMask } from '../../model/masks.js';
import { attempt } from '../../text/errors.js';
import { asObject, isObject, type JsonObject, spell, stringifyJson, withoutBigints } from '../../text/json.js';
import { describeErrors, loadLibrary } from './libraries.js';

/** Says what is wrong with a value, which it calls `root`. Null if nothing is for certain. */
export type Validator = (root: string, value: unknown) => string | null;

const DRAFT_7 = 'ajv';
const DRAFT_2019 = 'ajv/dist/2019.js';
const DRAFT_2020 = 'ajv/dist/2020.js';

/** Anchors and classes of other languages, which JavaScript without Unicode mode would read as plain letters. */
const FOREIGN_SYNTAX = /\\[ACEGHKNPQRUVXZaehpz]|\\[ux]\{|\[:\^?[a-z]+:\]/;

/** The library takes a moment to load, which must not count against the time that a schema is given. */
export function loadDialects({ $schema }: JsonObject): (typeof Ajv)[] {
  return dialectsOf($schema).map((name) => asObject({ ...loadLibrary<object>(name) }).default as typeof Ajv);
}

/** MCP's default is 2020-12. Its older revisions named none, and the 1.x SDK writes draft 7. */
function dialectsOf(declared: unknown): string[] {
  if (/draft-0\d/.test(spell(declared))) return [DRAFT_7];
  if (/2019-09/.test(spell(declared))) return [DRAFT_2019];
  return declared === undefined ? [DRAFT_2020, DRAFT_7] : [DRAFT_2020];
}

/** Uses the first dialect that can read the schema, and throws if none can. */
export function compileSchema(schema: JsonObject, dialects: (typeof Ajv)[]): Validator {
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
