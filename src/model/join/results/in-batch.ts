// Holds the results that one report gives for several calls against those on the wire.

import { spell } from '../../../text/json.js';
import { parseIfPossible } from '../../../text/json-walk.js';
import { hasMask } from '../../masks.js';
import type { Batch, WireCall } from '../sides.js';
import { withoutRemarks } from './remarks.js';
import { CUT_MARK, textsOfResult } from './reshapings.js';
import { resultTextOf } from './result-text.js';
import { spacedTokensOf, tokensIn } from './tokens.js';

/**
 * What a batch gives as its results, if that lacks this request's and has something in its place: a number that no
 * request or result has, or any word where the other results are given.
 */
export function otherTextInBatch({ reported, requests }: Batch, wire: WireCall): string | undefined {
  const { report, claims, cancelled } = reported;
  if (claims.status !== 'completed' || cancelled || wire.mcp.status !== 'success' || wire.mcp.ambiguous)
    return undefined;
  const { rawOutput, rawInput } = report.entry;
  const text = resultTextOf(reported, wire.end) || spell(rawOutput ?? '');
  const given = new Set(tokensIn(text));
  const isGiven = (one: WireCall): boolean => tokensIn(wireTextOf(one)).every((token) => given.has(token));
  if (hasMask(text) || hasMask(wireTextOf(wire))) return undefined;
  if (isGiven(wire)) return givesResultOfOther(text, wire, requests) ? text : undefined;
  const known = new Set(tokensIn(`Of ${spell([rawInput ?? null, ...requests.map(({ mcp }) => mcp.result)])}`));
  // A batch may count and number its calls, and a cut may lie within a number.
  const own = withoutRemarks(text, reported, wire).replace(/[\d.,]+(?=…|\.\.\.)/g, ' ');
  const added = tokensIn(own).filter(
    (token) => !known.has(token) && !(/^\d+$/.test(token) && Number(token) <= requests.length),
  );
  const givesOthers = !CUT_MARK.test(text) && requests.some((one) => wireTextOf(one) !== '' && isGiven(one));
  return added.some((token) => givesOthers || /\d/.test(token)) ? text : undefined;
}

/** Results may come in any order. A row that names the arguments of only this request must not have another's. */
function givesResultOfOther(text: string, wire: WireCall, requests: WireCall[]): boolean {
  const own = rowsOf(text, wire, requests);
  return !givesResult(own, wire) && requests.some((other) => givesResult(own, other));
}

/**
 * Whether a batch gives a failed request's row to one that succeeded, and the reverse: their results, or only the error
 * flag. The batch must quote the success, which shows that it is about these very requests.
 */
export function swapsFailure({ reported, requests }: Batch, failed: WireCall): boolean {
  const text = resultTextOf(reported, failed.end) || spell(reported.report.entry.rawOutput ?? '');
  const own = rowsOf(text, failed, requests);
  const hasFlag = (rows: string[]): boolean => rows.some((row) => / is ?error true /.test(row));
  if (own.length === 0 || hasFlag(own)) return false;
  return requests.some((other) => {
    const rows = other.mcp.status === 'success' && !other.mcp.ambiguous ? rowsOf(text, other, requests) : [];
    const swapsTexts = givesResult(own, other) && !givesResult(own, failed) && givesResult(rows, failed);
    return swapsTexts || (hasFlag(rows) && givesResult([...own, ...rows], other));
  });
}

/** The lines or objects of a batch's results that have an argument which only this request has. */
function rowsOf(text: string, wire: WireCall, requests: WireCall[]): string[] {
  const labelsOf = ({ args }: WireCall): string[] =>
    Object.entries(args).map(([key, value]) => spacedTokensOf(`${key} ${spell(value)}`));
  const shared = new Set(requests.filter((one) => one !== wire).flatMap(labelsOf));
  const labels = labelsOf(wire).filter((label) => !shared.has(label));
  const rows = spell(parseIfPossible(text) ?? text)
    .split(/\n|\},\s*\{/)
    .map(spacedTokensOf);
  return rows.filter((row) => labels.some((label) => row.includes(label)));
}

function givesResult(rows: string[], wire: WireCall): boolean {
  const result = spacedTokensOf(wireTextOf(wire));
  return result !== ' ' && rows.some((row) => row.includes(result));
}

function wireTextOf({ mcp }: WireCall): string {
  return textsOfResult(mcp.result ?? {}).join('\n');
}
