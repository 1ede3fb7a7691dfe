import { hasMask } from '../model/masks.js';
import { asObject, type JsonObject, stringifyJson } from '../text/json.js';
import { reportOn } from './check/run-check.js';
import { labelOf, newFindings } from './diff/findings.js';
import { listingsOf } from './diff/tools.js';
import type { Expectation } from './expect/expectation.js';
import type { Subject } from './expect/judge.js';

/** What `taps diff` compares beside the calls, as expectations: the findings, and the tools of each server. */
export function* comparedBesideCalls(subject: Subject, session: string | undefined): Generator<Expectation> {
  yield { onlyFindings: newFindings([], reportOn(subject, session).findings).map(labelOf) };

  // A secret must not be written, and a mask in its place could not be compared.
  const isKept = ([key, value]: [string, unknown]): boolean =>
    key !== 'name' && !hasMask(stringifyJson(subject.secrets?.maskValue(value) ?? value));
  const fieldsOf = (definition: unknown): JsonObject =>
    Object.fromEntries(Object.entries(asObject(definition)).filter(isKept));
  for (const [server, { definitions, listed }] of listingsOf(subject.model))
    if (listed)
      yield {
        server,
        toolDefinitions: Object.fromEntries([...definitions].map(([tool, one]) => [tool, fieldsOf(one)])),
      };
}
