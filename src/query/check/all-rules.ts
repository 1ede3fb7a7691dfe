import { loadLibrary } from './libraries.js';
import type * as Protocol from './protocol-rules.js';
import { incompleteRecording } from './rules/incomplete-recording.js';
import { RULES } from './rules.js';

/** Findings at the same frame are listed in this order. The rules of protocol would slow the start of every assertion. */
export function allRules() {
  const { PROTOCOL_RULES } = loadLibrary<typeof Protocol>('../../../dist/bin/protocol-rules.cjs');
  return [...RULES, ...PROTOCOL_RULES, incompleteRecording];
}
