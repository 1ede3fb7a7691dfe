import type { RunSummary } from '../../protocol/frame.js';
import { type SummarizedRun, selectRows } from '../../store/derived/queries.js';
import type { SessionRow } from '../../store/derived/schema.js';
import type { ChosenRuns } from '../across/chosen-runs.js';
import { runSearcher, type TextMatch } from './search.js';

export interface ListedRun
  extends RunSummary,
    Pick<SummarizedRun, 'lastActiveAt' | 'calls' | 'failedCalls' | 'errors' | 'warnings'> {
  /** The run has only servers, which were recorded whole and never asked to do anything. */
  idle: boolean;
  /** The sessions, in the order in which they began. */
  sessions: ListedSession[];
  /** A run has matches only with `grep`. */
  matches?: TextMatch[];
}

/**
 * The runs with those of their sessions that were active in the chosen time, newest first. With `grep`, only runs and
 * sessions that have this text in a frame, and runs that have it in their name.
 */
export function listRuns(chosen: ChosenRuns, grep?: string, runs = chosen.runs): ListedRun[] {
  const { since } = chosen.selection;
  const sessionRows = selectRows(chosen.reader.db, 'sessions', runs);
  const search = grep === undefined ? undefined : runSearcher(chosen.reader.db, runs, grep, since);
  const has = (text: string | null): boolean => text?.toLowerCase().includes(grep?.toLowerCase() ?? '') ?? false;
  return runs.flatMap((run): ListedRun | [] => {
    const { lastActiveAt, calls, failedCalls, errors, warnings } = run;
    const rows = sessionRows.get(run.id) ?? [];
    const sessions = rows
      .map((row) => listedSession(row, lastActiveAt))
      .filter((one) => one.lastActiveAt >= (since ?? one.lastActiveAt));
    const listed = (): ListedRun => ({
      ...chosen.view(run).summary(),
      lastActiveAt,
      idle: run.idle === 1,
      calls,
      failedCalls,
      errors,
      warnings,
      sessions,
    });
    if (!search) return listed();

    const matches = search(run);
    if (has(run.name)) return { ...listed(), matches };
    const matched = new Set(matches.map(({ session }) => session));
    // The request that gives a session its folder comes before the session has an id.
    const found = sessions.filter(({ id, cwd }) => matched.has(id) || has(cwd));
    return matches.length > 0 || found.length > 0 ? { ...listed(), sessions: found, matches } : [];
  });
}

export type ListedSession = ReturnType<typeof listedSession>;

/** A session whose last turn has not ended was active for as long as its run. */
function listedSession(row: SessionRow, runActiveAt: number) {
  const { session: id, connection, parent, startedAt, cwd, title, prompt, turns } = row;
  return {
    id,
    connection,
    parent,
    startedAt,
    lastActiveAt: row.lastActiveAt ?? runActiveAt,
    cwd,
    title,
    prompt,
    turns,
  };
}
