import { readdirSync } from 'node:fs';
import { importRuns, openRecording } from 'agent-taps';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ChosenRuns } from '../../src/query/across/chosen-runs.js';
import { listRuns } from '../../src/query/listing/listing.js';
import { read } from '../../src/store/reader.js';
import { fixture, newDb, taps, tapsJson } from '../support/processes.js';
import { request, response, Script, textResult } from '../support/recordings.js';
import { sessionOn } from '../support/turns.js';

const DAY = 86_400_000;
const START = Date.UTC(2023, 10, 14, 12);
const db = newDb();
const find = (filter = {}, path = db) => read(path, (reader) => listRuns(new ChosenRuns(reader, filter), filter.grep));
const outline = (filter) => find(filter).map(({ name, sessions }) => [name, ...sessions.map(({ id }) => id)]);

beforeAll(async () => {
  const long = new Script('long', START);
  const agent = long.connection('acp', 'agent');
  const server = long.server('shipping', { parent: agent.id });
  const first = sessionOn(agent, 'first').open('/shop').prompt('Fix the\n"checkout" \x1b[2Jpage');
  first.say('I will del').say('ete the Data').say('base now').end().prompt('Thanks').end();
  long.at += 3 * DAY;
  const second = sessionOn(agent, 'second').open('/blog').prompt('Quote a parcel');
  server.call(1, 'quote', { to: 'Zürich' }, textResult('100% sure'));
  second.end();
  sessionOn(agent, 'idle').open('/tmp');
  await long.run(db);

  const short = new Script('short', START + DAY);
  const bytes = Buffer.from('\xff binary needle', 'latin1');
  short
    .server()
    .client('{"jsonrpc":"2.0","method":"note","params":{"to":"Z\\u00dcRICH","path":"a\\/b"}}')
    .stderr('\0 after a nul')
    .stderr(bytes.toString(), { base64: bytes.toString('base64') });
  await short.run(db);
});

test('each session is shown with its time, folder and first prompt', async () => {
  const { stdout } = await taps(['ls', '--db', db], { env: { TZ: 'Asia/Tokyo' } });
  expect(stdout.split('\n').slice(3)).toEqual([
    '  2023-11-14 21:00  first  /shop  Fix the "checkout" \\u001b[2Jpage',
    '  2023-11-17 21:00  second  /blog  Quote a parcel',
    '  2023-11-17 21:00  idle  /tmp  (no prompt)',
    '',
  ]);
  expect(await tapsJson(['ls', '--db', db])).toMatchObject([
    { name: 'short', sessions: [] },
    {
      name: 'long',
      sessions: [{ id: 'first', turns: 2 }, { cwd: '/blog', prompt: 'Quote a parcel' }, { prompt: null }],
    },
  ]);
});

test('--since goes by activity, so a run that began earlier shows its later sessions', async () => {
  expect(outline({ since: START + 2 * DAY })).toEqual([['long', 'second', 'idle']]);
  expect(outline({ since: START + 2 * DAY, grep: 'checkout' })).toEqual([]);
  expect(await tapsJson(['ls', '--db', db, '--since', '2023-11-16'])).toHaveLength(1);
  expect(await taps(['ls', '--db', db, '--since', '1h'])).toMatchObject({ code: 0, stdout: 'No run matches.\n' });
  expect(await taps(['ls', '--db', db, '--since', '2023-02-31'])).toMatchObject({ code: 2 });
});

test.each([
  ['THE\n"checkout"', [['long', 'first']]],
  ['delete the database', [['long', 'first']]],
  ['zürich', [['short'], ['long', 'second']]],
  ['100%', [['long', 'second']]],
  ['/blog', [['long', 'second']]],
  ['a/b', [['short']]],
  ['binary needle', [['short']]],
  ['after a nul', [['short']]],
  ['LONG', [['long', 'first', 'second', 'idle']]],
  ['1_0', []],
  ['q.ote', []],
])('--grep %j finds %j', (grep, expected) => {
  expect(outline({ grep })).toEqual(expected);
});

test('--grep reads no chunk again if the words were streamed, and not in this order', () => {
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  const chunksParsedFor = (grep) => {
    parse.mockClear();
    find({ grep });
    return parse.mock.calls.filter(([text]) => text.includes('_chunk"')).length;
  };
  find({});
  expect(['the database', 'e the the data'].map(chunksParsedFor)).toEqual([3, 0]);
});

test('--grep does not join two chunks that had another between them', async () => {
  const script = new Script();
  sessionOn(script.connection('acp', 'agent'), 's').say('notes/').say('old/').say('a and notes');
  const { db: own } = await script.run();
  expect(['notes/a', 'notes/old/a'].map((grep) => find({ grep }, own).length)).toEqual([0, 1]);
});

test('--grep names the frame to open', async () => {
  const frames = openRecording(db).run('long').frames({ grep: 'prompt' });
  expect(find({ grep: 'prompt' })[0].matches).toMatchObject([
    { session: 'first', frame: frames[0].number, from: 'client', count: 2 },
    { session: 'second', frame: frames[2].number, count: 1 },
  ]);
  expect((await taps(['ls', '--db', db, '--grep', 'the database'])).stdout).toContain(
    `    frame 6, from agent:  I will delete the Database now\n    See it: taps frames --db ${db} --run long --around 6\n`,
  );
});

test('a loaded session has the first prompt of its history', async () => {
  const script = new Script();
  const agent = script.connection('acp', 'agent').client(request(1, 'session/load', { sessionId: 's', cwd: '/old' }));
  const session = sessionOn(agent).update('user_message_chunk', { content: { type: 'text', text: 'Long ago' } });
  agent.peer(response(1, {}));
  session.prompt('Today').end();
  expect(find({}, (await script.run()).db)[0].sessions).toMatchObject([{ cwd: '/old', prompt: 'Long ago', turns: 1 }]);
});

test.each(readdirSync(fixture('captures')).filter((name) => name.endsWith('.ndjson')))(
  'the sessions listed for %s are those of the whole run',
  async (name) => {
    const own = newDb();
    await importRuns(fixture(`captures/${name}`), { db: own });
    const sessions = openRecording(own).run().sessions();
    expect(sessions).not.toEqual([]);
    expect(find({}, own)[0].sessions).toMatchObject(
      sessions.map(({ id, cwd, title, startedAt, turns }) => ({
        ...{ id, cwd, title, startedAt },
        turns: turns.length,
        prompt: turns[0].prompt,
      })),
    );
  },
);

test.each([{}, { loss: 'cut' }])('a session that only its updates show is listed and found (%j)', async (end) => {
  const script = new Script('midway', START);
  const agent = script.connection('acp', 'agent').peer('{"sessionUpdate": damaged');
  const session = sessionOn(agent, 'under way').say('half');
  script.at += DAY;
  session.say('way there');
  sessionOn(agent, 'next').open('/shop');
  agent.end(end);
  const own = newDb();
  const sessions = (await script.run(own)).sessions().map(({ id, startedAt }) => ({ id, startedAt }));
  expect(sessions.map(({ id }) => id)).toEqual(['under way', 'next']);
  expect(find({ since: START + DAY }, own)[0].sessions).toMatchObject(sessions);
  expect(find({ grep: 'halfway' }, own)[0].sessions).toMatchObject([sessions[0]]);
});
