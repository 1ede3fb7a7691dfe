import type { Call } from '../../model/call.js';
import type { RunModel } from '../../model/run.js';

/** One of the two runs, or any part of one. */
export interface DiffSide {
  name: string;
  model: RunModel;
  /** Why some of its journal is not in the model. */
  backlogs: string[];
}

/** A side, with what is worked out about it before the comparison. */
export interface PreparedSide extends DiffSide {
  /** Why it may have had calls that its recording does not show. */
  gaps: string[];
  /** The name by which the first run knows one of this side's servers. */
  commonName(server: string): string;
}

/** A value is missing where that run has nothing at the path. */
export interface ValueChange {
  path: string;
  first?: unknown;
  second?: unknown;
}

interface ChangeBase {
  tool: string;
  server: string | null;
  /** False if what a recording lacks could explain it. */
  certain: boolean;
  differences: ValueChange[];
}

export interface CallChange extends ChangeBase {
  type: 'call';
  change: 'added' | 'dropped' | 'reordered' | 'changed';
  first: Call | null;
  second: Call | null;
}

/** A change of a tool's definition. */
export interface ToolChange extends ChangeBase {
  type: 'tool';
  change: 'added' | 'dropped' | 'changed';
}

/** How the calls, or the tools, of two runs differ. */
export interface PartDiff<Change> {
  changes: Change[];
  /** What could not be compared, and why. */
  doubts: string[];
  /** How many were in both runs. */
  compared: number;
}
