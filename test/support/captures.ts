import { readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { foldRun } from '../../dist/model/run.js';
import { openVerdicts, RunCheck } from '../../dist/query/check/run-check.js';
import { fixture, newDb, parseLines } from './processes.js';
import { ndjson } from './recordings.js';

/** Those of MCP calls that have a truth file. */
export const CAPTURES = readdirSync(fixture('captures'))
  .filter((name) => name.endsWith('.truth.json'))
  .map((name) => name.slice(0, -'.truth.json'.length));

/** The calls of a truth file, each with its session and turn. Those of `neverReported` are a subagent's. */
export function truthOf(name, list = 'calls') {
  const { turns } = JSON.parse(readFileSync(fixture(`captures/${name}.truth.json`), 'utf8'));
  return turns.flatMap(({ sessionId, [list]: calls = [] }, index) => {
    const turn = turns.slice(0, index + 1).filter((earlier) => earlier.sessionId === sessionId).length;
    return calls.map((call) => ({ ...call, session: sessionId, turn }));
  });
}

/** The records of a capture. Each frame of JSON has its `message`, which a test may change. */
export function recordsOf(name) {
  return parseLines(readFileSync(fixture(`captures/${name}.ndjson`), 'utf8')).map((record) =>
    record.type === 'frame' && record.from !== 'stderr' ? { ...record, message: messageIn(record.line) } : record,
  );
}

function messageIn(line) {
  return line.startsWith('{') ? JSON.parse(line) : undefined;
}

export async function runOfRecords(records) {
  const db = newDb();
  const lines = records.map(({ message, ...record }) =>
    message ? { ...record, line: JSON.stringify(message) } : record,
  );
  await importRuns(Readable.from([ndjson(...lines)]), { db });
  return openRecording(db).run();
}

export const runOfCapture = (name) => runOfRecords(recordsOf(name));

/** Interchange records as the model takes them, with no database between: for many cases. */
export function partsOf(records) {
  const connections = records
    .filter(({ type }) => type === 'connection')
    .map((record) => ({
      command: null,
      url: null,
      timed: true,
      complete: true,
      loss: null,
      startedAt: record.at,
      endedAt: Infinity,
      ...record,
    }));
  const frames = records
    .filter(({ type }) => type === 'frame')
    .map(({ message, line, ...frame }, index) => ({
      ...frame,
      number: index + 1,
      line: message ? JSON.stringify(message) : line,
    }));
  return { connections, frames };
}

export function foldRecords(records) {
  const { connections, frames } = partsOf(records);
  const model = foldRun(connections, frames);
  const { findings } = new RunCheck({ rules: { 'tool-schema-mismatch': 'off' } }).report(model);
  const errors = findings.filter(({ level }) => level === 'error');
  const open = [...openVerdicts(model)].map(({ call }) => call);
  return { calls: model.calls.map(({ call }) => call), errors, open };
}
