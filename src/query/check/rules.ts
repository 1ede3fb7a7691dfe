import { packageFile } from '../../os/package-files.js';
import { loadLibrary } from './libraries.js';
import type * as Protocol from './protocol-rules.js';
import { contradictedCall } from './rules/contradicted-call.js';
import { contradictedEdit } from './rules/contradicted-edit.js';
import { crashedCall } from './rules/crashed-call.js';
import { delegatedCall } from './rules/delegated-call.js';
import { endedOnFailedCommand } from './rules/ended-on-failed-command.js';
import { endedOnFailedEdit } from './rules/ended-on-failed-edit.js';
import { incompleteRecording } from './rules/incomplete-recording.js';
import { misreportedResult } from './rules/misreported-result.js';
import { phantomCall } from './rules/phantom-call.js';
import { phantomEdit } from './rules/phantom-edit.js';
import { ranAfterDenial } from './rules/ran-after-denial.js';
import { stdoutNoise } from './rules/stdout-noise.js';
import { unclearDenial } from './rules/unclear-denial.js';
import { unexplainedFailure } from './rules/unexplained-failure.js';
import { unfinishedCall } from './rules/unfinished-call.js';
import { unreportedCall } from './rules/unreported-call.js';

/** The rules about a run's calls. Those about its messages are in `protocol-rules.ts`. */
const RULES = [
  phantomCall,
  contradictedCall,
  unreportedCall,
  phantomEdit,
  contradictedEdit,
  ranAfterDenial,
  crashedCall,
  unclearDenial,
  unexplainedFailure,
  misreportedResult,
  delegatedCall,
  unfinishedCall,
  endedOnFailedCommand,
  endedOnFailedEdit,
  stdoutNoise,
];

/** Findings at the same frame are listed in this order. The rules of protocol would slow the start of every assertion. */
export function allRules() {
  const { PROTOCOL_RULES } = loadLibrary<typeof Protocol>(packageFile('dist', 'bin', 'protocol-rules.cjs'));
  return [...RULES, ...PROTOCOL_RULES, incompleteRecording];
}
