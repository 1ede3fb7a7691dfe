// Finds what a report gives as the result of its call, where that is not the result on the wire.

import { asObject, asString, canonicalJson, isObject, type JsonObject, spell } from '../../../text/json.js';
import { parseIfPossible } from '../../../text/json-walk.js';
import { disagreementsOf } from '../../arguments/values.js';
import { textOf } from '../../call.js';
import type { ReportedCall, WireCall } from '../sides.js';
import { isPartOfJson, isScalar } from './json-parts.js';
import { otherOutput } from './other-output.js';
import { otherReadText } from './other-read.js';
import { isNoteOnFile, isNoteWithPreview, withoutRemarks } from './remarks.js';
import { isAccountOf, textsOfResult } from './reshapings.js';
import { resultTextOf } from './result-text.js';
import { wordsWithoutNumbers } from './tokens.js';

/** The other text that a report gives as a call's result, unless that only tells of a file which has a long part of it. */
export function misreportedText(reported: ReportedCall, wire: WireCall | undefined): string | undefined {
  const text = otherText(reported, wire);
  const result = wire?.mcp.result;
  if (text === undefined || !wire || !result) return text;
  const [lines, texts] = [text.split('\n'), textsOfResult(result)];
  if (isNoteWithPreview(text, texts)) return undefined;
  const note = lines.findIndex((line) => isNoteOnFile(line, texts));
  return note !== -1 && isAccountOf(lines.toSpliced(note, 1).join('\n'), result, (rest) => rest) ? undefined : text;
}

/** What a report gives as a call's result, if that is neither the wire's, nor a part or a known reshaping of it. */
export function otherText(reported: ReportedCall, wire: WireCall | undefined): string | undefined {
  const { report, claims } = reported;
  if (!wire) return otherOutput(reported) ?? otherReadText(reported);
  const { result } = wire.mcp;
  if (!result || wire.mcp.ambiguous || wire.mcp.invalid || claims.isMcp === false) return undefined;
  // A failure in place of a success, or the reverse, is another finding.
  if (claims.status !== (wire.mcp.status === 'success' ? 'completed' : 'failed') || reported.cancelled)
    return undefined;
  // An agent that gave up has no result to report. One that completes a call early has given one all the same.
  if ((report.endFrame ?? 0) < wire.end && claims.status === 'failed') return undefined;
  const text = resultTextOf(reported, wire.end);
  const { rawOutput, content } = report.entry;
  if (!text)
    return (
      otherValue(rawOutput, result) ??
      withOtherNumbers([rawOutput, report.contentFrame >= wire.end ? content : null], result)
    );
  if (!isAccountOf(text, result, (words) => withoutRemarks(words, reported, wire))) return text;
  return withOtherNumbers([rawOutput], result) ?? otherStructureBesideText(rawOutput, result);
}

/** Beside a text, an object is the result's structured part only if it has that name, or the same several keys. */
function otherStructureBesideText(output: unknown, result: JsonObject, depth = 3): string | undefined {
  if (!isObject(output) || depth === 0) return undefined;
  const keys = Object.keys(asObject(result.structuredContent));
  const hasSameKeys =
    keys.length > 1 && keys.length === Object.keys(output).length && keys.every((key) => Object.hasOwn(output, key));
  const given = hasSameKeys ? output : (output.structuredContent ?? output.structured_content);
  if (isObject(given)) return otherStructure(given, result);
  return Object.values(output)
    .map((inner) => otherStructureBesideText(inner, result, depth - 1))
    .find(Boolean);
}

/** A report may give a result as a value of JSON, by itself or in an envelope. */
function otherValue(output: unknown, result: JsonObject, depth = 3): string | undefined {
  const text = textOf(result);
  const onWire = parseIfPossible(text);
  if (isObject(output)) {
    const members = asObject(result.structuredContent ?? onWire);
    const isEnvelope = depth > 0 && Object.keys(output).some((key) => !Object.hasOwn(members, key));
    const inner = output.structuredContent ?? output.result ?? output.output ?? output.data ?? output.value;
    const own = output.structuredContent ? undefined : otherStructure(output, result);
    return own ?? (isEnvelope ? otherValue(inner, result, depth - 1) : undefined);
  }
  const given = typeof output === 'string' ? parseIfPossible(output) : output;
  // A value of another type than the result may be the agent's own, such as a code or a flag.
  const isComparable =
    typeof given === 'number'
      ? typeof onWire !== 'object' && /\d/.test(text) && !/\d,\d/.test(text)
      : [given, onWire].every(Array.isArray) || [given, onWire].every((side) => typeof side === 'boolean');
  return isComparable && !isAccountOf(spell(given), result, (rest) => rest) ? spell(given) : undefined;
}

/** A report may give only the structured part of a result, or the JSON in its text, with its members. */
function otherStructure(given: JsonObject, result: JsonObject): string | undefined {
  const keys = Object.keys(given);
  if (keys.length === 0) return undefined;
  // An envelope has keys of its own, and its `status` is not the one in the text.
  const inText = asObject(parseIfPossible(textOf(result)));
  const onWire = asObject(result.structuredContent ?? (keys.every((key) => Object.hasOwn(inText, key)) && inText));
  // An envelope's own `code` may be a word, where the result's is a number.
  const isEnvelope = keys.some((key) => !Object.hasOwn(onWire, key));
  const differs = ([key, value]: [string, unknown]): boolean =>
    Object.hasOwn(onWire, key) &&
    !(isEnvelope && typeof onWire[key] === 'number' && /^\D+$/.test(asString(value) ?? '')) &&
    disagreementsOf(key, value, onWire[key], {}).some(({ isUncertain }) => !isUncertain) &&
    !(Array.isArray(value) && value.length > 0 && isPartOfJson({ [key]: value }, [onWire]));
  return Object.entries(given).some(differs) ? canonicalJson(given) : undefined;
}

/** In an envelope that we do not know, a result is known by its words. */
function withOtherNumbers(envelopes: unknown[], result: JsonObject): string | undefined {
  const onWire = textOf(result);
  const texts = textsWithin(envelopes).filter((text) => text !== onWire);
  const words = texts.length > 0 ? wordsWithoutNumbers(onWire) : '';
  if (!/[^ 0]/.test(words)) return undefined;
  const isOther = (text: string): boolean =>
    wordsWithoutNumbers(text) === words && !isAccountOf(text, result, (rest) => rest);
  return texts.find(isOther);
}

function textsWithin(value: unknown, depth = 16): string[] {
  if (typeof value === 'string') return [value];
  return isScalar(value) || depth === 0
    ? []
    : Object.values(value as object).flatMap((one) => textsWithin(one, depth - 1));
}
