import * as z from 'zod/mini';
import { asObject, isObject } from '../text/json.js';
import { CALL_SCOPE, type Evidence } from './call-filter.js';
import { type DataFile, parseFile, readDataFile } from './data-file.js';
import { type Expectation, KINDS, kindOf, needsReports } from './expect/expectation.js';
import { validateExpectation } from './expect/validate.js';
import { type KeyPath, OptionError, optionsSchema, TEXT } from './options.js';

/** Reads a YAML or JSON file of expectations. Anything unknown in it is an error that names its line. */
export function readExpectationFile(path: string, defaultEvidence?: Evidence): Expectation[] {
  const file = readDataFile(path);
  if (Array.isArray(file.value)) return withEvidence(expectationsAt(file, file.value, []), defaultEvidence);
  if (!isObject(file.value)) throw file.problemAt([], 'it must hold a list of expectations under the key "expect"');
  const { expect, evidence } = parseFile(
    file,
    optionsSchema({ $schema: TEXT, evidence: CALL_SCOPE.evidence, expect: z.unknown() }),
  );
  return withEvidence(expectationsAt(file, expect, ['expect']), defaultEvidence ?? evidence);
}

/** A file's own `evidence` serves each expectation that takes one, and names none. */
export function withEvidence(expectations: Expectation[], evidence: Evidence | undefined): Expectation[] {
  const takesIt = (one: Expectation): boolean =>
    'evidence' in KINDS[kindOf(one)] && !(evidence === 'wire' && needsReports(asObject(one).verdict));
  return expectations.map((one) => (evidence && takesIt(one) ? { evidence, ...one } : one));
}

/** Validates the list of expectations that a file has at `keyPath`. */
export function expectationsAt(file: DataFile, list: unknown, keyPath: KeyPath): Expectation[] {
  if (!Array.isArray(list) || list.length === 0)
    throw file.problemAt(keyPath, `${keyPath.at(-1) ?? 'it'} must be a list with at least one expectation`);
  return list.map((expectation: unknown, index) => {
    try {
      validateExpectation(expectation, [...keyPath, index]);
      return expectation;
    } catch (error) {
      throw error instanceof OptionError ? file.problemAt(error.keyPath, error.problem) : error;
    }
  });
}
