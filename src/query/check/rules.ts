import { capabilityNotOffered } from './rules/capability-not-offered.js';
import { contradictedCall } from './rules/contradicted-call.js';
import { contradictedEdit } from './rules/contradicted-edit.js';
import { crashedCall } from './rules/crashed-call.js';
import { delegatedCall } from './rules/delegated-call.js';
import { endedOnFailedCommand } from './rules/ended-on-failed-command.js';
import { endedOnFailedEdit } from './rules/ended-on-failed-edit.js';
import { incompleteRecording } from './rules/incomplete-recording.js';
import { invalidMessage } from './rules/invalid-message.js';
import { misreportedResult } from './rules/misreported-result.js';
import { orphanResponse } from './rules/orphan-response.js';
import { phantomCall } from './rules/phantom-call.js';
import { phantomEdit } from './rules/phantom-edit.js';
import { ranAfterDenial } from './rules/ran-after-denial.js';
import { reusedId } from './rules/reused-id.js';
import { stdoutNoise } from './rules/stdout-noise.js';
import { toolSchemaMismatch } from './rules/tool-schema-mismatch.js';
import { unansweredRequest } from './rules/unanswered-request.js';
import { unclearDenial } from './rules/unclear-denial.js';
import { unexplainedFailure } from './rules/unexplained-failure.js';
import { unfinishedCall } from './rules/unfinished-call.js';
import { unreportedCall } from './rules/unreported-call.js';

/** Findings at the same frame are listed in this order. */
export const RULES = [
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
  invalidMessage,
  unansweredRequest,
  orphanResponse,
  reusedId,
  capabilityNotOffered,
  toolSchemaMismatch,
  incompleteRecording,
];
