import { TapState } from '../store/journal-progress.js';
import { PROCESS_TAG } from './names.js';

/**
 * A line of shell for the watchdog, whose `$1` is the journals' folder, to run as soon as the tap has died. A copy that
 * has this mark is known to lack nothing that the tap recorded.
 */
export const MARK_JOURNALS_KILLED = `for file in "$1"/*-${PROCESS_TAG}*.progress; do [ -f "$file" ] && printf ${TapState.killed} 1<>"$file"; done`;
