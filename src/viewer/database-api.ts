// What the page asks about all the runs of a database.

import type { RunSummary } from '../protocol/frame.js';
import type { Overview as Figures } from '../query/across/results.js';
import type { CallRow } from '../store/derived/schema.js';

/** The filters of the list of runs that offer a list of values. */
export const RUN_CHOICES = ['with-status', 'with-finding', 'with-tool', 'agent', 'folder', 'when'] as const;
export type RunChoice = (typeof RUN_CHOICES)[number];

/** `find` is text in a run's name, in that of a connection, or in a session's title, first prompt, folder or id. */
export type RunsFilter = Partial<Record<RunChoice | 'find' | 'idle', string>>;

export interface SessionLink {
  id: string;
  title: string;
  startedAt: number;
  turns: number;
}

export interface ListedRun extends Omit<RunSummary, 'connections'> {
  names: string[];
  /** The run's latest few sessions. It has `sessionCount` in all. */
  sessions: SessionLink[];
  sessionCount: number;
  /** This is null until the run has been checked. */
  marks: { failedCalls: number; errors: number; warnings: number; cannotTell: boolean } | null;
}

export interface RunList {
  /** The database is null in the offline file. */
  db: string | null;
  /** The name of the newest run, whatever the filter. */
  newest: string | null;
  /** How many runs pass the filter, and how many more are left out as idle. */
  total: number;
  idle: number;
  /** How many runs have yet to be read. A filter cannot find them until then. */
  unread: number;
  runs: ListedRun[];
}

export type ComparedCall = Pick<CallRow, 'number' | 'tool' | 'status' | 'input' | 'output'>;

/** A call of either run or of both, or else a tool's definition or a new finding, which `label` names. */
export interface ComparedRow {
  change: 'same' | 'added' | 'dropped' | 'reordered' | 'changed';
  /** This is false if what a recording lacks could explain the change. */
  certain: boolean;
  label: string;
  calls: [ComparedCall | null, ComparedCall | null];
  differences: { path: string; values: [string, string] }[];
}

export interface Comparison {
  outcome: 'pass' | 'fail' | 'cannot-tell';
  doubts: string[];
  figures: [name: string, first: string, second: string][];
  changeCount: number;
  /** The first rows. There are `total` in all. */
  rows: ComparedRow[];
  total: number;
}

export interface DatabaseQuestions {
  /** The first runs that pass the filter. The one that is `open` is listed too, if it passes, wherever it lies. */
  runs(query: { filter: RunsFilter; limit: number; open?: string }): RunList;
  /** The name of the next run that passes the filter: an older one, or with -1 a newer. */
  neighbour(query: { filter: RunsFilter; run?: string; by: 1 | -1 }): string | null;
  /** The name of the newest run that has a session. */
  runOfSession(query: { session: string }): string | null;
  runChoices(query: object): Record<RunChoice, [value: string, label: string][]>;
  /** The answer is null while there is no database. */
  figures(query: { filter: RunsFilter }): Figures | null;
  comparison(query: { runs: [string, string]; onlyChanges: boolean; limit: number }): Comparison;
}
