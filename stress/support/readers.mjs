// Every way to read a run.
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { Capped, WAIT_LIMIT_MS } from './capped.mjs';
import { ADDRESS, post } from './http.mjs';
import { CLI, NODE, requireAnswerOrRefusal, withinTime } from './processes.mjs';

/** @typedef {{ db: string, folder: string, protocol: 'acp' | 'mcp', input: string }} Subject The run is named `run`. */
/** @typedef {(subject: Subject) => Promise<Capped>} Read */

const QUERY = 'SELECT sender, line FROM frames';

/** @type {Record<string, Read>} */
export const READERS = {
  ...Object.fromEntries(
    [
      'ls',
      'calls --json',
      'frames',
      'calls',
      'frames --json',
      'show',
      'check',
      'expect --tool ping --args-include {"value":1}',
      'snapshot',
      'stats',
      'stats --all',
      'changes --patch',
      'diff run run',
      'export',
      'export --format html',
      'export --format otlp --payloads',
      'replay client --dry-run -- true',
    ].map((words) => [words, (/** @type {Subject} */ subject) => command(subject, words.split(' '))]),
  ),
  sql: (subject) => command(subject, ['sql', QUERY]),
  'replay agent or server': (subject) =>
    command(subject, ['replay', subject.protocol === 'acp' ? 'agent' : 'server', '--speed', '0'], subject.input),
  ui: browse,
};

/** @param {Subject} subject @param {string[]} words */
function start({ db, folder }, words) {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  return new Capped(folder, [NODE, CLI, ...words.toSpliced(end, 0, '--db', db)]);
}

/** @param {Subject} subject @param {string[]} words */
async function command(subject, words, input = '') {
  const reader = start(subject, words);
  requireAnswerOrRefusal(reader, await reader.finish(input, WAIT_LIMIT_MS));
  assert.doesNotMatch(reader.stderr, /^See: taps .*--help/m, 'the stress run misused it');
  return reader;
}

/** Asks what the viewer's page asks: the overview, each view's rows, and the first rows' details. @type {Read} */
async function browse(subject) {
  const viewer = start(subject, ['ui', '--no-open']);
  const { origin, search } = new URL(await viewer.prints('stdout', ADDRESS));
  /** @param {string} question @param {object} query */
  const ask = async (question, query) => {
    const response = await post(`${origin}/api/${question}${search}`, JSON.stringify({ run: 'run', ...query }));
    const text = await response.text();
    assert(response.ok, `${question} gave ${response.status}: ${text.slice(0, 200)}`);
    return JSON.parse(text);
  };
  const visit = async () => {
    while (((await ask('overview', {}))?.read ?? 0) < 1) await delay(50);
    for (const view of ['timeline', 'conversation', 'calls', 'findings', 'frames']) {
      const { rows } = await ask('rows', { view, filter: {}, start: 0, count: 8 });
      for (const { id } of rows) await ask('detail', { select: id, limit: 20_000 });
    }
  };
  try {
    await withinTime(WAIT_LIMIT_MS, 'its answers', visit());
  } finally {
    requireAnswerOrRefusal(viewer, await viewer.kill('SIGTERM'));
  }
  return viewer;
}
