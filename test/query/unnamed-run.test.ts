import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording, waitFor } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { bytesIn, journalFiles } from '../support/database.js';
import { rewriteHead } from '../support/journals.js';
import {
  ACP_TAP,
  MCP_TAP,
  mcpTap,
  NODE,
  newDb,
  newFolder,
  onTerminal,
  run,
  start,
  taps,
} from '../support/processes.js';
import { Script } from '../support/recordings.js';

const HOUR = 3_600_000;
const REFUSED = expect.objectContaining({ code: 'AMBIGUOUS_RUN' });
const judgedIn = (db) => openRecording(db).run().evaluateChecks().run;

function record(db, name, at) {
  const script = new Script(name, at);
  script.server().call(1, 'quote', {});
  return script.run(db);
}

describe('with another run', () => {
  async function liveTap(db, name) {
    const tap = start(mcpTap(db, ['cat'], ['--run', name]));
    await tap.echo('\n');
    return tap;
  }
  const kill = ({ child, exited }) => child.kill('SIGKILL') && exited;

  test('that is idle but alive, or was, an assertion is refused with the flags to add', async () => {
    const db = newDb();
    const first = await liveTap(db, 'the first');
    await (await liveTap(db, 'second')).finish();
    expect(() => judgedIn(db)).toThrow(REFUSED);
    await first.finish();
    for (const command of [['check'], ['expect', '--tool', 'x', '--never'], ['expect', '--tool', 'x', '--wait', '1h']])
      expect(await taps([...command, '--db', db])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("Add --run second or --run 'the first' "),
      });
    expect((await taps(['calls', '--db', db])).stderr).toContain('run the first was alive after it began');
  });

  test('that ended or was killed before the newest began, it is not', async () => {
    const db = newDb();
    await (await liveTap(db, 'ended')).finish();
    await kill(await liveTap(db, 'killed'));
    await liveTap(db, 'newest');
    expect(judgedIn(db)).toBe('newest');
  });

  test('that was killed after the newest began, it is refused, and the next run is not', async () => {
    const db = newDb();
    const killed = await liveTap(db, 'killed');
    await (await liveTap(db, 'second')).finish();
    openRecording(db).runs();
    await kill(killed);
    expect(() => judgedIn(db)).toThrow(REFUSED);
    await liveTap(db, 'third');
    expect(judgedIn(db)).toBe('third');
  });

  test('whose death cannot be proved, it is refused for an hour', async () => {
    const db = newDb();
    const { child, exited } = await liveTap(db, 'contained');
    const path = journalFiles(db).find((file) => readFileSync(file, 'utf8').startsWith('{"format"'));
    rewriteHead(path, (head) => ({ ...head, process: { ...head.process, pidNamespace: 'another' } }));
    await kill({ child, exited });
    await record(db, 'soon', Date.now() + 1000);
    expect(() => judgedIn(db)).toThrow(REFUSED);
    await record(db, 'later', Date.now() + 2 * HOUR);
    expect(judgedIn(db)).toBe('later');
  });
});

describe('a run that ended over an hour ago', () => {
  const defaultIn = (HOME) => join(HOME, '.agent-taps/recordings.db');

  test('is refused only in the default database, and only with no name', async () => {
    const [HOME, other] = [newFolder(), newDb()];
    for (const db of [defaultIn(HOME), other]) await record(db, 'old', Date.now() - 1.1 * HOUR);
    const judge = (...words) => taps(words, { env: { HOME } });
    for (const words of [['check'], ['expect', '--tool', 'quote']]) {
      expect(await judge(...words)).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --run old ') });
      expect((await judge(...words, '--run', 'old')).code).toBe(0);
      expect((await judge(...words, '--db', other)).code).toBe(0);
    }
    await record(defaultIn(HOME), 'recent', Date.now() - 0.9 * HOUR);
    expect((await judge('check')).code).toBe(0);
  });

  test('is waited past', async () => {
    const db = defaultIn(process.env.HOME);
    await record(db, 'old', Date.now() - 2 * HOUR);
    await expect(waitFor(openRecording(), { tool: 'quote' }, { timeout: 0 })).rejects.toThrow(REFUSED);
    const waiting = waitFor(openRecording(), { tool: 'quote' });
    await record(db, 'new', Date.now());
    expect(await waiting).toMatchObject([{ run: 'new' }]);
  });
});

describe('a tap that stops on a bad option', () => {
  test.each([
    [MCP_TAP, '--db DB --run r --nmae shop -- cat', 'unknown option --nmae'],
    [MCP_TAP, '--nmae shop --db DB --run r -- cat', 'unknown option --nmae'],
    [MCP_TAP, '--nmae shop --db DB --run r cat', 'unknown option --nmae'],
    [ACP_TAP, '-v --url=x --db DB --run=r cat', 'unknown option -v'],
    [ACP_TAP, '--name --db DB --run r -- cat', '--name needs a value'],
    [ACP_TAP, '--db DB --run r', 'no command to run'],
    [MCP_TAP, '--port 1 --url http://127.0.0.1:1 --db DB --run r', 'unknown option --port'],
    [MCP_TAP, '--url nowhere --db DB --run r', "the server's URL must start with"],
    [MCP_TAP, '--url http://127.0.0.1:1 --listen x:y --db DB --run r', 'the address to listen on'],
  ])('is judged in place of the run before it (%#)', async (tap, line, problem) => {
    const { db } = await record(newDb(), 'before', Date.now() - 1000);
    const { code, stdout, stderr } = await run([NODE, tap, ...line.split(' ').map((word) => word.replace('DB', db))]);
    expect([code, stdout, stderr]).toEqual([2, '', expect.stringContaining(`-tap: ${problem}`)]);
    const failed = openRecording(db).run();
    expect(failed.summary()).toMatchObject({ name: 'r', connections: [{ exitCode: 2, complete: true }] });
    expect(failed.frames().map(({ from, line: text }) => [from, `${text}\n`])).toEqual([['stderr', stderr]]);
    expect(failed.evaluate({ tool: 'quote', never: true })[0].outcome).toBe('cannot-tell');
    expect(failed.evaluate({ tool: 'quote' })[0].outcome).not.toBe('pass');
  });

  test.each([
    '--token=hunter2 -- server --password hunter2',
    '--token hunter2',
    '--token hunter2 server',
    '--url http://me:hunter2@127.0.0.1:1/?token=hunter2 --listen x:y',
    '--url htp://me:hunter2@host',
  ])('keeps the secret in %s', async (line) => {
    const db = newDb();
    await run([NODE, MCP_TAP, '--db', db, ...line.split(' ')]);
    expect(bytesIn(dirname(db)).includes('hunter2')).toBe(false);
    expect(openRecording(db).runs()).toHaveLength(1);
  });

  test("leaves alone a database that may be the program's own", async () => {
    const [own, TAPS_DB] = [newDb(), newDb()];
    await run([NODE, MCP_TAP, '--verbose', 'server', '--db', own, 'serve'], '', { env: { TAPS_DB } });
    expect(bytesIn(dirname(own))).toHaveLength(0);
    expect(openRecording(TAPS_DB).runs()).toHaveLength(1);
  });

  test('records nothing for a person who only asks, and says no more if it cannot record', async () => {
    const TAPS_DB = newDb();
    for (const words of [['--help'], ['--version'], ['--oops', '--help']])
      await run([NODE, MCP_TAP, ...words], '', { env: { TAPS_DB } });
    expect((await start(onTerminal([NODE, MCP_TAP]), { env: { TAPS_DB } }).closed).code).toBe(2);
    expect([existsSync(TAPS_DB), journalFiles(TAPS_DB)]).toEqual([false, []]);
    expect(await run([NODE, MCP_TAP, '--db', newFolder(), '--oops'])).toMatchObject({
      code: 2,
      stderr: 'mcp-tap: unknown option --oops (see mcp-tap --help)\n',
    });
  });
});
