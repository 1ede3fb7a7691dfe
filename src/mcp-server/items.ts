// What each tool lists of a run. Nothing here is masked yet.
import { type Call, frameOf } from '../model/call.js';
import type { Entry } from '../model/session.js';
import { findCalls } from '../query/across/calls.js';
import { findChanges } from '../query/across/changes.js';
import { findingOf } from '../query/across/check.js';
import type { ChosenRuns } from '../query/across/chosen-runs.js';
import type { CallFilter } from '../query/call-filter.js';
import { listChanges } from '../query/changes/changes.js';
import { MAX_FIRST_PROMPT } from '../query/derived/model-rows.js';
import { describeEntry } from '../query/describe-entry.js';
import { listRuns } from '../query/listing/listing.js';
import { runSearcher, searchFrames } from '../query/listing/search.js';
import { selectRows } from '../store/derived/queries.js';
import type { Candidate } from '../store/queries.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import type { ItemsOf } from './paging.js';

const MAX_SESSIONS = 20;

const timeOf = (at: number): string | null => new Date(at).toJSON();

export function runItems(chosen: ChosenRuns, withIdle: boolean): ItemsOf {
  return (run) =>
    listRuns(chosen, undefined, run.idle && !withIdle ? [] : [run]).map(
      ({ name: _, connections, sessions, startedAt, lastActiveAt, ...counts }) => ({
        startedAt: timeOf(startedAt),
        lastActiveAt: timeOf(lastActiveAt),
        ...counts,
        connections: connections.map(({ name, protocol, exitCode, signal, loss }) => ({
          name,
          protocol,
          exitCode,
          signal,
          loss,
        })),
        sessionCount: sessions.length,
        // A prompt that was cut gets the mark by which the start of a secret is known.
        sessions: sessions.slice(-MAX_SESSIONS).map(({ id, cwd, title, turns, prompt }) => ({
          id,
          cwd,
          title,
          turns,
          prompt: prompt?.length === MAX_FIRST_PROMPT ? `${prompt}…` : prompt,
        })),
      }),
    );
}

/** Only masked frames count, or a search would tell a secret letter by letter. */
export function matchItems(chosen: ChosenRuns, text: string): ItemsOf {
  const { db } = chosen.reader;
  const { since = Number.NEGATIVE_INFINITY } = chosen.selection;
  const searchStored = runSearcher(db, chosen.runs, text, since);
  return (run, secrets) => {
    if (searchStored(run).length === 0) return [];
    function* masked(): Generator<Candidate> {
      for (const { number, connection, at, from, line, sent } of secrets().maskFrames(() => chosen.view(run).frames()))
        if (at >= since) yield [number, connection, at, from, line, sent ?? null];
    }
    const turns = selectRows(db, 'turns', [run]).get(run.id) ?? [];
    return searchFrames(db, run, text, masked()).map((match) => {
      const turn = turns.findLast(({ session, frame }) => session === match.session && frame <= match.frame);
      return { ...match, at: timeOf(match.at), turn: turn?.turn ?? null };
    });
  };
}

export function callItems(chosen: ChosenRuns, filter: CallFilter): ItemsOf {
  return (run) => [...findCalls(chosen, filter, [run])].flatMap(({ whole }) => whole().map(callItem));
}

export function changeItems(chosen: ChosenRuns, scope: Pick<CallFilter, 'session' | 'turn'>): ItemsOf {
  const found = new Map(findChanges(chosen, scope).map(({ run, turns }) => [run, turns]));
  return (run) =>
    found
      .get(run)?.()
      .flatMap(listChanges)
      .map(({ commands: _, ...change }) => change) ?? [];
}

/** A run of which the check cannot tell says why, so that no finding is never taken for no fault. */
export function findingItems(
  chosen: ChosenRuns,
  wanted: { rule?: string | undefined; level?: string | undefined },
): ItemsOf {
  const rows = selectRows(chosen.reader.db, 'findings', chosen.runs);
  return (run) => [
    ...(rows.get(run.id) ?? [])
      .filter(({ rule, level }) => (wanted.rule ?? rule) === rule && (wanted.level ?? level) === level)
      .map(findingOf),
    ...(run.outcome === 'cannot-tell' && !run.idle ? [{ cannotTell: JSON.parse(run.reasons) as string[] }] : []),
  ];
}

/** All that happened in a turn, in order, and then how it ended. */
export function turnItems(chosen: ChosenRuns, id: string | undefined, number: number): ItemsOf {
  return (run) => {
    const { sessions, calls } = chosen.view(run).model(id);
    const [session, other] = sessions.filter((one) => (id === undefined ? one.parent === null : one.id === id));
    if (other && id === undefined)
      throw new TapsError('USAGE', 'This run has several sessions. Name one; list_runs has their ids.');
    const turn = session?.turns[number - 1];
    if (!session || !turn)
      throw new TapsError(
        'USAGE',
        `Run ${excerpt(run.name)} has no turn ${number} there; it has ${session?.turns.length ?? 0}.`,
      );
    const itemOf = (entry: Entry) => {
      const call = entry.kind === 'tool-call' ? calls[(entry.call ?? 0) - 1]?.call : undefined;
      if (call) return { type: 'call', ...callItem(call), frame: entry.frame };
      const { label, summary, status, steps, text, error } = describeEntry(entry);
      return { type: label.toLowerCase(), frame: entry.frame, summary, status, steps, text, error };
    };
    const unreported = calls.filter(
      ({ call, report }) => !report && call.session === session.id && call.turn === number,
    );
    const { stopReason, error, endedAt, tokens, cost } = turn;
    return [
      ...[
        ...session.entries.filter((entry) => entry.turn === number && entry.kind !== 'other').map(itemOf),
        ...unreported.map(({ call }) => ({ type: 'call', ...callItem(call) })),
      ].sort((one, next) => one.frame - next.frame),
      { type: 'end', hasEnded: endedAt !== null, stopReason, error, tokens, cost },
    ];
  };
}

function callItem(call: Call) {
  const { number, tool, server, kind, status, verdict, exitCode, session, turn, durationMs, error, wire, reported } =
    call;
  const values = { title: reported?.title, arguments: call.arguments, text: wire ? call.text : reported?.text, error };
  return {
    number,
    tool,
    server,
    kind,
    status,
    verdict,
    exitCode,
    session,
    turn,
    durationMs,
    frame: frameOf(call),
    ...values,
    ...(call.told !== null && { told: call.told }),
    ...(call.fault !== null && { fault: call.fault }),
  };
}
