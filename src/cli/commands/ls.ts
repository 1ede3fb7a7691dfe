import { DateTime } from 'luxon';
import type { Connection } from '../../protocol/frame.js';
import { type ListedRun, type ListedSession, listRuns } from '../../query/listing/listing.js';
import type { TextMatch } from '../../query/listing/search.js';
import { flagsToRead } from '../../store/stand-ins.js';
import { commandLine, excerpt, formatAge, plural } from '../../text/text.js';
import { fromRuns } from '../across/from-runs.js';
import { defineCommand, valueFlag } from '../command.js';
import { ACROSS_FLAGS, JSON_FLAG, READ_FLAGS } from '../flags.js';
import { type Cell, jsonLine, paint, row, table, writeLines } from '../output.js';

/** Up to this many idle runs are listed one by one, since so few do not hide the others. */
const MAX_UNFOLDED = 3;

export const command = defineCommand({
  flags: {
    ...READ_FLAGS,
    ...ACROSS_FLAGS,
    all: { type: 'boolean', describe: 'Also list each run of an idle server' },
    grep: valueFlag('Only runs and sessions that have this text, whatever its case', (text) => {
      if (text === '') throw new Error('cannot be empty');
      return text;
    }),
    ...JSON_FLAG,
  },
  examples: ['taps ls', "taps ls --since 2d --grep 'rm -rf'", 'taps ls --db test.db --json'],
  async run(args) {
    const { db, since, grep, json } = args;
    const lines = await fromRuns(args, (chosen) => {
      if (json) return listRuns(chosen, grep).map(jsonLine);
      const idle = chosen.runs.filter((run) => run.idle && run.errors === 0);
      const folded = new Set(args.all || grep !== undefined || idle.length <= MAX_UNFOLDED ? [] : idle);
      const runs = listRuns(
        chosen,
        grep,
        chosen.runs.filter((run) => !folded.has(run)),
      );
      if (runs.length + folded.size === 0)
        return [(since ?? grep ?? args.runs) === undefined ? 'No runs.' : 'No run matches.'];
      const note = paint('dim', `${plural(folded.size, 'run')} of idle servers; --all lists them.`);
      return [...(runs.length > 0 ? runTable(runs, db) : []), ...(folded.size > 0 ? [note] : [])];
    });
    await writeLines(lines);
  },
});

function runTable(runs: ListedRun[], db: string | undefined): string[] {
  const hasProblems = runs.some(({ failedCalls, errors, warnings }) => failedCalls + errors + warnings > 0);
  const rows = runs.map((run) => [
    ...cellsOf(run),
    ...(hasProblems ? [problemsOf(run)] : []),
    run.connections.map(describe).join(', '),
  ]);
  const [header = '', ...lines] = table(
    ['RUN', 'STARTED', 'STATE', ...(hasProblems ? ['PROBLEMS'] : []), 'CONNECTIONS'],
    rows,
  );
  return [header, ...runs.flatMap((run, index) => [lines[index] ?? '', ...detailsOf(run, db)])];
}

function cellsOf({ name, startedAt, live, complete }: ListedRun): Cell[] {
  const state: Cell = complete
    ? { text: live ? 'live' : 'complete', style: live ? 'cyan' : 'green' }
    : { text: live ? 'live, incomplete' : 'incomplete', style: 'yellow' };
  return [{ text: name, style: 'bold' }, formatAge(startedAt, Date.now()), state];
}

function problemsOf({ failedCalls, errors, warnings }: ListedRun): Cell {
  const counts = Object.entries({ 'failed call': failedCalls, error: errors, warning: warnings });
  const text = counts.flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])).join(', ');
  return text ? { text, style: failedCalls + errors > 0 ? 'red' : 'yellow' } : { text: '-', style: 'dim' };
}

function describe({ name, protocol, exitCode, signal }: Connection): string {
  const ending = signal ?? (exitCode ? `exit ${exitCode}` : undefined);
  return `${name} (${protocol}${ending ? `, ${ending}` : ''})`;
}

/** Each session with its match below it, after any match that belongs to none of them. */
function detailsOf({ name, connections, sessions, matches = [] }: ListedRun, db: string | undefined): string[] {
  const frames = ['taps', 'frames', ...(db === undefined ? [] : flagsToRead(db)), '--run', name];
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
