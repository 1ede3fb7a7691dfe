import { capabilityNotOffered } from './rules/capability-not-offered.js';
import { changedId } from './rules/changed-id.js';
import { deletedSessionListed } from './rules/deleted-session-listed.js';
import { duplicateId } from './rules/duplicate-id.js';
import { duplicateName } from './rules/duplicate-name.js';
import { earlyUpdate } from './rules/early-update.js';
import { emptyOptions } from './rules/empty-options.js';
import { handshakeOrder } from './rules/handshake-order.js';
import { ignoredCancel } from './rules/ignored-cancel.js';
import { ignoredReadLimit } from './rules/ignored-read-limit.js';
import { incompleteTurn } from './rules/incomplete-turn.js';
import { invalidCacheHint } from './rules/invalid-cache-hint.js';
import { invalidCancel } from './rules/invalid-cancel.js';
import { invalidEncoding } from './rules/invalid-encoding.js';
import { invalidHeader } from './rules/invalid-header.js';
import { invalidHeaderMark } from './rules/invalid-header-mark.js';
import { invalidMessage } from './rules/invalid-message.js';
import { invalidProgress } from './rules/invalid-progress.js';
import { invalidRound } from './rules/invalid-round.js';
import { invalidSampling } from './rules/invalid-sampling.js';
import { invalidSchema } from './rules/invalid-schema.js';
import { invalidTask } from './rules/invalid-task.js';
import { lateUpdate } from './rules/late-update.js';
import { leakedTerminal } from './rules/leaked-terminal.js';
import { missingText } from './rules/missing-text.js';
import { optionNotOffered } from './rules/option-not-offered.js';
import { orphanResponse } from './rules/orphan-response.js';
import { oversizedMessage } from './rules/oversized-message.js';
import { relativePath } from './rules/relative-path.js';
import { reservedValue } from './rules/reserved-value.js';
import { reusedId } from './rules/reused-id.js';
import { settingNotOffered } from './rules/setting-not-offered.js';
import { toolName } from './rules/tool-name.js';
import { toolSchemaMismatch } from './rules/tool-schema-mismatch.js';
import { unannouncedCall } from './rules/unannounced-call.js';
import { unansweredRequest } from './rules/unanswered-request.js';
import { unaskedNotification } from './rules/unasked-notification.js';
import { unaskedReplay } from './rules/unasked-replay.js';
import { undeclaredArgument } from './rules/undeclared-argument.js';
import { unknownSession } from './rules/unknown-session.js';
import { unknownTerminal } from './rules/unknown-terminal.js';
import { unknownVersion } from './rules/unknown-version.js';
import { unportableSchema } from './rules/unportable-schema.js';

/**
 * The build makes one script of these, which only a check loads. It has its own copy of what they import, so they cannot
 * know a fold by its class.
 */
export const PROTOCOL_RULES = [
  invalidMessage,
  unansweredRequest,
  orphanResponse,
  reusedId,
  capabilityNotOffered,
  handshakeOrder,
  unknownVersion,
  changedId,
  invalidEncoding,
  oversizedMessage,
  unknownSession,
  earlyUpdate,
  lateUpdate,
  unaskedReplay,
  ignoredCancel,
  incompleteTurn,
  optionNotOffered,
  emptyOptions,
  settingNotOffered,
  relativePath,
  ignoredReadLimit,
  unannouncedCall,
  duplicateId,
  duplicateName,
  deletedSessionListed,
  unknownTerminal,
  leakedTerminal,
  reservedValue,
  toolName,
  unportableSchema,
  invalidSchema,
  invalidHeaderMark,
  undeclaredArgument,
  missingText,
  invalidProgress,
  invalidCancel,
  invalidRound,
  invalidTask,
  unaskedNotification,
  invalidCacheHint,
  invalidSampling,
  invalidHeader,
  toolSchemaMismatch,
];
