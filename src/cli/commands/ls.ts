import { DateTime } from 'luxon';
import type { Connection } from '../../protocol/frame.js';
import { findRuns, type ListedRun, type ListedSession } from '../../query/listing/listing.js';
import type { TextMatch } from '../../query/listing/search.js';
import { locateDatabase } from '../../store/location.js';
import { read } from '../../store/reader.js';
import { parseDuration } from '../../text/parse-duration.js';
import { commandLine, excerpt, formatAge, plural } from '../../text/text.js';
import { defineCommand, valueFlag } from '../command.js';
import { DB_FLAG, JSON_FLAG } from '../flags.js';
import { type Cell, jsonLine, paint, row, table, warn, writeLines } from '../output.js';

export const command = defineCommand({
  flags: {
    ...DB_FLAG,
    since: valueFlag('Only what was active since then: an age such as 2d, or a date and time', parseSince),
    grep: valueFlag('Only runs and sessions that have this text, whatever its case', (text) => {
      if (text === '') throw new Error('cannot be empty');
      return text;
    }),
    ...JSON_FLAG,
  },
  examples: ['taps ls', "taps ls --since 2d --grep 'rm -rf'", 'taps ls --db test.db --json'],
  async run({ db, since, grep, json }) {
    const runs = read(locateDatabase(db), (reader) => {
      const found = findRuns(reader, { since, grep });
      for (const reason of new Set(reader.backlogs.map((backlog) => backlog.reason)))
        warn(`runs may be missing or out of date: ${reason}`);
      return found;
    });
    if (json) return writeLines(runs.map(jsonLine));
    if (runs.length === 0) return writeLines([(since ?? grep) === undefined ? 'No runs.' : 'No run matches.']);
    const [header = '', ...lines] = table(['RUN', 'STARTED', 'STATE', 'CONNECTIONS'], runs.map(cellsOf));
    await writeLines([header, ...runs.flatMap((run, index) => [lines[index] ?? '', ...detailsOf(run, db)])]);
  },
});

/** A date with no offset is in local time. */
function parseSince(text: string): number {
  const age = /^\d{4,}$/.test(text) ? undefined : parseDuration(text);
  const time = age === undefined ? DateTime.fromISO(text.replace(' ', 'T')).toMillis() : Date.now() - age;
  if (Number.isNaN(time))
    throw new Error(`takes an age such as 30m or 2d, or a time such as 2026-12-24 or 14:30, not "${excerpt(text)}"`);
  return time;
}

function cellsOf({ name, startedAt, live, complete, connections }: ListedRun): Cell[] {
  const state: Cell = complete
    ? { text: live ? 'live' : 'complete', style: live ? 'cyan' : 'green' }
    : { text: live ? 'live, incomplete' : 'incomplete', style: 'yellow' };
  return [{ text: name, style: 'bold' }, formatAge(startedAt, Date.now()), state, connections.map(describe).join(', ')];
}

function describe({ name, protocol, exitCode, signal }: Connection): string {
  const ending = signal ?? (exitCode ? `exit ${exitCode}` : undefined);
  return `${name} (${protocol}${ending ? `, ${ending}` : ''})`;
}

/** Each session with its match below it, after any match that belongs to none of them. */
function detailsOf({ name, connections, sessions, matches = [] }: ListedRun, db: string | undefined): string[] {
  const frames = ['taps', 'frames', ...(db === undefined ? [] : ['--db', db]), '--run', name];
  const unplaced = new Map(matches.map((match) => [match.session, match]));
  const lines = sessions.flatMap((session) => {
    const match = unplaced.get(session.id);
    unplaced.delete(session.id);
    const timed = connections.some(({ id, timed }) => timed && id === session.connection);
    return [sessionLine(session, timed), ...(match ? matchLines(match, frames, '    ') : [])];
  });
  return [...[...unplaced.values()].flatMap((match) => matchLines(match, frames, '  ')), ...lines];
}

function sessionLine({ id, startedAt, cwd, prompt, title }: ListedSession, timed: boolean): string {
  const time = timed ? DateTime.fromMillis(startedAt).toFormat('yyyy-LL-dd HH:mm', { locale: 'en' }) : '-';
  const words = (prompt ?? title)?.replace(/\s+/g, ' ').trim();
  const said: Cell = words ? excerpt(words, 100) : { text: '(no prompt)', style: 'dim' };
  return row(
    ['', time, { text: excerpt(id, 80), style: 'cyan' }, { text: excerpt(cwd ?? '-'), style: 'dim' }, said],
    [],
  );
}

function matchLines({ frame, from, count, excerpt: text }: TextMatch, frames: string[], indent: string): string[] {
  const more = count > 1 ? `, and ${plural(count - 1, 'more frame')}` : '';
  return [
    row([{ text: `${indent}frame ${frame}, from ${from}${more}:`, style: 'yellow' }, text], [], true),
    paint('dim', `${indent}See it: ${commandLine([...frames, '--around', String(frame)])}`),
  ];
}
