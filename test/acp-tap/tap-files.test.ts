import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importRuns, openRecording } from 'agent-taps';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineSieve } from '../../dist/acp-tap/disk/line-sieve.js';
import { MAX_FILES, Walk } from '../../dist/acp-tap/disk/tree.js';
import { bytesIn, query } from '../support/database.js';
import { AGENT, brief, COMMIT, editorOn, folderWith, playTurns, sh } from '../support/disk.js';
import { newDb, newFolder, taps, tapsJson, until } from '../support/processes.js';

const outcomesOf = (run, ...expectations) => run.evaluate(expectations).map(({ outcome }) => outcome);
const childrenOf = (pid) => execFileSync('ps', ['-o', 'pid=,args=', '--ppid', String(pid)], { encoding: 'utf8' });
const scannerOf = (pid) => Number(/^ *(\d+) .*disk-scanner/m.exec(childrenOf(pid))?.[1]);

describe('a scan', () => {
  test('sees every kind of change, keeps only the texts that it may, and leaves the tree and its repository alone', async () => {
    const outside = folderWith({ 'far.txt': 'far\n' });
    const long = Array.from({ length: 5000 }, (_, line) => `unchanged line ${line}\n`).join('');
    const key = (body) =>
      `-----BEGIN PRIVATE KEY-----\n${`${'A'.repeat(64)}\n`.repeat(9)}${body}\n-----END PRIVATE KEY-----\n`;
    const workspace = folderWith({
      '.gitignore': '.env\nnode_modules/\n',
      '.env': 'WORD=first-sesame\n',
      'same-size.txt': 'aaaa\n',
      'long.txt': `${long}end\n`,
      'gone/deep/file.txt': 'x\n',
      'rewritten.txt': 'as before\n',
      'run.sh': 'true\n',
      'image.bin': '\0one',
      'large.txt': 'a'.repeat(2_000_000),
      'id.pem': key('firstKeyLine'),
      'node_modules/dep/index.js': 'one\n',
      'nested/.gitignore': 'local.txt\n',
      'nested/local.txt': 'nested-one\n',
      'nested/code.js': 'one\n',
      'by-user.txt': 'users-one\n',
    });
    symlinkSync(outside, join(workspace, 'out'));
    sh(workspace, `git -C nested init -q && (cd nested && ${COMMIT}) && git init -q && ${COMMIT} && mkfifo pipe`);
    const home = folderWith({ '.config/git/ignore': 'by-user.txt\n' });
    const stateOf = () => sh(workspace, "find .git nested/.git -printf '%p %s %C@\\n'");
    const before = stateOf();

    const keepingTime = (file, line) =>
      `touch -r ${file} "$TMPDIR/stamp$$"; ${line}; touch -r "$TMPDIR/stamp$$" ${file}`;
    const steps = [
      { sh: keepingTime('same-size.txt', 'echo bbbb > same-size.txt') },
      { sh: keepingTime('large.txt', 'printf b | dd of=large.txt conv=notrunc') },
      { sh: 'rm -r gone; chmod +x run.sh; echo more >> long.txt; ln -s run.sh link; echo x > out/far.txt' },
      {
        write: {
          '.env': 'WORD=second-sesame\n',
          'rewritten.txt': 'as before\n',
          'image.bin': '\0two',
          'id.pem': key('secondKeyLine'),
        },
      },
      {
        write: { 'node_modules/dep/index.js': 'two\n', 'nested/code.js': 'two\n', 'nested/local.txt': 'nested-two\n' },
      },
      { write: { 'by-user.txt': 'users-two\n', 'new/empty': '' } },
    ];
    const run = await playTurns(workspace, [steps, []], { env: { HOME: home, TMPDIR: newFolder() } });
    expect(
      run.changes().map(({ turn, change, path, patch }) => [turn, change, path, patch !== null].join(' ')),
    ).toEqual([
      '1 modified .env false',
      '1 modified by-user.txt false',
      '1 deleted gone/deep/file.txt true',
      '1 modified id.pem false',
      '1 modified image.bin false',
      '1 modified large.txt false',
      '1 added link true',
      '1 modified long.txt true',
      '1 modified nested/code.js true',
      '1 modified nested/local.txt false',
      '1 added new/empty true',
      '1 modified run.sh true',
      '1 modified same-size.txt true',
    ]);
    const stored = JSON.stringify(query(run.db, 'SELECT line FROM observations'));
    for (const text of ['sesame', 'KeyLine', 'nested-', 'users-', 'unchanged line 4000'])
      expect(stored).not.toContain(text);
    expect(bytesIn(dirname(run.db)).includes('unchanged line 4000')).toBe(false);
    expect(stateOf()).toBe(before);
  });

  test('gives patches from which git makes the same tree, whatever the names and texts', async () => {
    const name = fc.constantFrom('a', 'b c.txt', 'd/e', 'd/é"\\.js', 'f\tg', '-x', '__proto__', 'd/deep/h');
    const line = fc.constantFrom(
      'one\n',
      'two\n',
      'three\r\n',
      '\n',
      '\ufeffbom\n',
      '-- a\n',
      '++ b\n',
      '\\ c\n',
      'no end',
      '\f\r',
    );
    const step = fc.oneof(
      {
        weight: 3,
        arbitrary: fc
          .tuple(name, fc.array(line, { maxLength: 40, size: 'max' }))
          .map(([path, lines]) => ({ write: { [path]: lines.join('') } })),
      },
      {
        weight: 3,
        arbitrary: fc
          .tuple(name, fc.nat(30))
          .map(([path, at]) => ({ sh: `sed -i '${at + 1}s/^/x/; ${at + 9}d' './${path}'` })),
      },
      fc
        .tuple(fc.constantFrom('rm -f', 'chmod +x', 'ln -sf nowhere'), name)
        .map(([verb, path]) => ({ sh: `${verb} './${path}'` })),
      fc.constantFrom({ sh: 'rm -rf d' }, { sh: 'rm -rf moved; mv d moved' }),
    );
    const turns = fc.sample(fc.array(step, { minLength: 2, maxLength: 6 }), { seed: 16, numRuns: 30 });
    const workspace = folderWith({ kept: 'kept\n' });
    const copy = newFolder();
    cpSync(workspace, copy, { recursive: true });
    const run = await playTurns(workspace, turns);

    const { bytes, code } = await taps(['changes', '--db', run.db, '--patch']);
    expect([code, run.changes().length > 50]).toEqual([0, true]);
    for (const turn of turns.keys()) {
      const patch = run
        .changes({ turn: turn + 1 })
        .map((change) => change.patch)
        .join('');
      if (patch) sh(copy, 'git apply', patch);
    }
    const contentOf = (folder) => sh(folder, 'git init -q && git add -A && git write-tree');
    expect(contentOf(copy)).toBe(contentOf(workspace));

    const atOnce = folderWith({ kept: 'kept\n' });
    const original = contentOf(atOnce);
    sh(atOnce, 'git apply', bytes);
    expect(contentOf(atOnce)).toBe(contentOf(workspace));
    sh(atOnce, 'git apply --reverse', bytes);
    expect(contentOf(atOnce)).toBe(original);
  });

  test('goes on watching a folder that the agent has told git to ignore, and leaves out our own database', async () => {
    const workspace = folderWith({ 'src/a.js': 'one\n' });
    const steps = [{ write: { '.gitignore': 'src/\n', 'src/a.js': 'two\n' } }];
    const run = await playTurns(workspace, [steps], { db: join(workspace, 'own.db') });
    expect(brief(run.changes())).toEqual(['added .gitignore disk-only', 'modified src/a.js disk-only']);
  });

  test('refuses a tree past the limit before it reads a file', () => {
    const root = folderWith({ 'one.txt': '' });
    const walkFrom = (files) =>
      Object.assign(new Walk({ root, after: 0, homes: [], isOwnFile: () => false, onProgress() {} }), { files }).run(
        undefined,
      );
    expect(walkFrom(MAX_FILES - 1).children).toHaveLength(1);
    expect(() => walkFrom(MAX_FILES)).toThrow('it has more than 200,000 files');
  });
});

describe('behind a passive tap', () => {
  test("a person's edits between turns are nobody's change, and are not stored; the scanner leaves, and remembers", async () => {
    const workspace = folderWith({ 'a.txt': 'one\n', 'b.txt': 'one\n' });
    const extra = folderWith({ 'c.txt': 'one\n' });
    const editor = await editorOn();
    const session = await editor.open(workspace, { additionalDirectories: [extra] });
    await editor.turn(session, [{ edit: 'a.txt', from: 'one', to: 'two', write: { 'a.txt': 'two\n' } }]);
    await until(() => expect(childrenOf(editor.tap.child.pid)).not.toMatch(/disk-scanner|ingest-worker/));

    folderWith({ 'a.txt': 'two\nprivate\n', 'own.txt': 'private\n' }, workspace);
    await editor.turn(session, [{ run: `rm b.txt; echo two > ${extra}/c.txt` }]);
    const changes = editor.run().changes();
    expect(changes).toMatchObject([
      { turn: 1, path: 'a.txt', verdict: 'confirmed', calls: [1] },
      ...[
        { turn: 2, path: 'b.txt', change: 'deleted', verdict: 'disk-only', calls: [2] },
        { turn: 2, path: expect.stringMatching(/^\.\.\/case-\w+\/c\.txt$/) },
      ].sort(() => (workspace < extra ? 1 : -1)),
    ]);
    expect(JSON.stringify(query(editor.db, 'SELECT line FROM observations'))).not.toContain('private');
    expect(editor.run().evaluateChecks().outcome).toBe('pass');
    await editor.tap.finish();
    expect(readdirSync(dirname(editor.db))).toEqual(['test.db']);
  });

  test('a scan that races with the agent gives cannot tell, and holds no traffic back', async () => {
    const workspace = folderWith({ 'a.txt': 'one\n', 'b.txt': 'one\n', 'c.txt': 'one\n' });
    const editor = await editorOn();
    const session = await editor.open(workspace);
    await editor.nextTick();
    // The turn also keeps the scanner from leaving.
    await editor.prompt(session, [{ pause: true }], async () =>
      process.kill(scannerOf(editor.tap.child.pid), 'SIGSTOP'),
    );
    await editor.nextTick();
    await editor.prompt(session, [
      { edit: 'a.txt', from: 'one', to: 'two', write: { 'a.txt': 'two\n', 'b.txt': 'two\n' } },
    ]);
    await editor.nextTick();
    writeFileSync(join(workspace, 'c.txt'), 'by a person\n');
    process.kill(scannerOf(editor.tap.child.pid), 'SIGCONT');

    const run = editor.run();
    expect(brief(run.changes())).toEqual(['modified a.txt confirmed']);
    const inTurn = (fileWritten, more) => ({ fileWritten, turn: 2, ...more });
    expect(
      outcomesOf(
        run,
        inTurn('a.txt'),
        inTurn('b.txt', { never: true }),
        inTurn('c.txt'),
        inTurn('d.txt', { never: true }),
      ),
    ).toEqual(['pass', 'cannot-tell', 'cannot-tell', 'pass']);
    expect((await taps(['changes', '--db', editor.db])).stdout).toContain('a scan raced with it: b.txt, c.txt');
  });

  test('an empty file may be one that the next turn is just writing, whatever its time says', async () => {
    const editor = await editorOn();
    const session = await editor.open(folderWith({ 'a.txt': 'one\n', 'b.txt': 'one\n' }));
    const emptying = (name) => ({ edit: name, from: 'one', to: 'two', write: { [name]: '' } });
    await editor.nextTick();
    const since = Date.now();
    await editor.prompt(session, [{ pause: true }, emptying('a.txt')], async () => {
      await editor.scannedSince(since);
      process.kill(scannerOf(editor.tap.child.pid), 'SIGSTOP');
    });
    await editor.nextTick();
    await editor.prompt(session, [{ pause: true }], () => process.kill(scannerOf(editor.tap.child.pid), 'SIGCONT'));
    expect(editor.run().evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', findings: [] });

    await editor.turn(session, [emptying('b.txt')]);
    expect(editor.run().evaluateChecks().findings).toMatchObject([{ rule: 'contradicted-edit', call: 2 }]);
  });

  test('what changed before the first scan has an unknown past', async () => {
    const workspace = folderWith({ 'sub/a.txt': 'one\n', 'other/b.txt': 'one\n' });
    const editor = await editorOn();
    await editor.nextTick();
    await until(() => process.kill(scannerOf(editor.tap.child.pid), 'SIGSTOP'));
    const opened = editor.open(workspace);
    await editor.prompt('s1', [
      { remove: 'sub/a.txt', sh: 'rm sub/a.txt' },
      { edit: 'other/b.txt', from: 'one', to: 'two', write: { 'other/b.txt': 'two\n' } },
    ]);
    process.kill(scannerOf(editor.tap.child.pid), 'SIGCONT');
    await opened;
    const run = editor.run();
    expect(run.evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', findings: [] });
    expect(outcomesOf(run, { fileDeleted: '**', never: true }, { onlyWrites: ['other/b.txt', 'sub/a.txt'] })).toEqual([
      'cannot-tell',
      'cannot-tell',
    ]);
  });

  test('a person who undoes an edit during the turn does not make it a phantom', async () => {
    const editor = await editorOn();
    const session = await editor.open(folderWith({ 'a.txt': 'one\n', 'b.txt': 'one\n' }));
    await editor.turn(session, [
      { edit: 'a.txt', from: 'one', to: 'two', write: { 'a.txt': 'two\n' } },
      { write: { 'a.txt': 'one\n' } },
    ]);
    expect(editor.run().evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', findings: [] });
    await editor.turn(session, [{ edit: 'b.txt', from: 'one', to: 'two' }]);
    expect(editor.run().evaluateChecks().findings).toMatchObject([{ rule: 'phantom-edit', call: 2 }]);
  });

  test('what a person does to a file after its edit has ended accuses nobody', async () => {
    const editor = await editorOn();
    const workspace = folderWith({ a: 'one\n', b: 'one\n', c: 'one\n' });
    const session = await editor.open(workspace);
    const edit = (name) => ({ edit: name, from: 'one', to: 'two', write: { [name]: 'two\n' } });
    const made = { edit: 'new', to: 'x', write: { new: 'x' } };
    const denied = { edit: 'c', from: 'one', to: 'two', ask: true };
    const byPerson = { sh: 'echo three > a; rm b; echo two > c; mv new renamed' };
    await editor.nextTick();
    const since = Date.now();
    await editor.prompt(
      session,
      [{ pause: true }, edit('a'), edit('b'), made, denied, { pause: true }, byPerson],
      async () => {
        await editor.scannedSince(since);
        const now = Date.now();
        // The files' times must show that there was time for a person.
        if (existsSync(join(workspace, 'new'))) await until(() => expect(Date.now()).toBeGreaterThan(now + 250));
      },
    );
    const { findings, reasons } = editor.run().evaluateChecks();
    expect(findings).toEqual([]);
    expect(reasons).toEqual(Array(4).fill(expect.stringContaining('a person may have')));
  });

  test('a write that the editor took and has not saved accuses nobody', async () => {
    const editor = await editorOn();
    await editor.turn(await editor.open(folderWith()), [{ edit: 'a.txt', to: 'one\n', byEditor: true }]);
    expect(brief(editor.run().changes())).toEqual(['added a.txt reported-only']);
    expect(editor.run().evaluateChecks()).toMatchObject({ outcome: 'pass', findings: [] });
  });

  test('an agent behind ssh or docker may work on another disk', async () => {
    const docker = join(folderWith(), 'docker');
    writeFileSync(docker, '#!/bin/sh\nexec "$@"\n', { mode: 0o755 });
    const editor = await editorOn({ command: [docker, ...AGENT] });
    await editor.turn(await editor.open(folderWith()), [{ edit: 'a.txt', to: 'one\n' }]);
    expect(editor.run().evaluateChecks()).toMatchObject({
      findings: [],
      reasons: [expect.stringContaining('another disk')],
    });
  });

  test('two sessions in one folder each get what they reported, and share the rest', async () => {
    const editor = await editorOn();
    const workspace = folderWith({ 'a.txt': 'one\n' });
    const [first, second] = [await editor.open(workspace), await editor.open(workspace)];
    await editor.nextTick();
    const since = Date.now();
    await editor.prompt(first, [{ pause: true }, { edit: 'never.txt', to: 'x\n' }], async () => {
      await editor.scannedSince(since);
      await editor.turn(second, [
        { edit: 'a.txt', from: 'one', to: 'hidden', write: { 'a.txt': 'hidden\n', 'b.txt': 'x\n' } },
      ]);
    });
    const run = editor.run();
    expect(brief(run.changes({ session: first }))).toEqual(['added b.txt disk-only', 'added never.txt reported-only']);
    expect(brief(run.changes({ session: second }))).toEqual(['modified a.txt confirmed', 'added b.txt disk-only']);
    expect(outcomesOf(run, { fileWritten: 'b.txt', count: 1 }, { fileWritten: 'b.txt', session: first })).toEqual([
      'pass',
      'cannot-tell',
    ]);
    expect(run.evaluateChecks().findings).toEqual([]);
    expect((await taps(['export', '--db', editor.db, '--session', first])).stdout).not.toContain('hidden');
  });

  test.each([
    ['the home folder', (home) => home, 'it is the home folder'],
    ['the root', () => '/', 'it is the root of the file system'],
    ['a folder that is missing', (home) => join(home, 'missing'), 'there is no such folder'],
  ])('%s is refused, and the recording says so', async (_what, folderIn, reason) => {
    const home = newFolder();
    const editor = await editorOn({ env: { HOME: home } });
    await editor.turn(await editor.open(folderIn(home)), [{ edit: 'no-such-file-here', to: 'x' }]);
    const run = editor.run();
    expect(run.changes()).toMatchObject([{ verdict: 'reported-only' }]);
    expect(run.evaluate({ onlyWrites: ['**'] })).toMatchObject([
      { outcome: 'cannot-tell', message: expect.stringContaining(reason) },
    ]);
    expect(run.evaluateChecks().outcome).toBe('pass');
  });

  test('a scanner that dies harms no traffic, and its turns cannot be told', async () => {
    const editor = await editorOn();
    const session = await editor.open(folderWith());
    await editor.prompt(session, [{ pause: true }, { write: { 'a.txt': 'x' } }], async () =>
      process.kill(scannerOf(editor.tap.child.pid), 'SIGKILL'),
    );
    expect(await editor.prompt(session, [])).toEqual({ stopReason: 'end_turn' });
    expect(await editor.tap.finish()).toMatchObject({ code: 0, stderr: '' });
    expect(editor.run().evaluate({ fileWritten: '**', never: true })).toMatchObject([
      { outcome: 'cannot-tell', message: expect.stringContaining('its scanner ended (SIGKILL)') },
    ]);
  });

  test('what an agent did before it died is seen', async () => {
    const editor = await editorOn();
    const session = await editor.open(folderWith({ 'a.txt': 'one\n' }));
    await editor.nextTick();
    const since = Date.now();
    void editor.prompt(session, [{ pause: true }, { sh: 'rm a.txt', die: true }], () => editor.scannedSince(since));
    await editor.tap.closed;
    expect(brief(editor.run().changes())).toEqual(['deleted a.txt disk-only']);
  });
});

test('changes survive a kill, an export, an import and a prune, and leave masked', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const workspace = folderWith({ 'config.yaml': 'password: old-horse-1\nport: 1\n', 'b.txt': 'one\n' });
  mkdirSync(join(workspace, 'src'));
  const editor = await editorOn();
  const session = await editor.open(workspace);
  const config = `password: new-horse-2\nport: 1\n`;
  const write = `printf 'DB_PASSWORD=third-%s\\n' horse-3 > src/settings; printf '%s%s\\n' ghp_ ${token.slice(4)} > src/token`;
  await editor.turn(session, [
    { edit: 'config.yaml', to: config, write: { 'config.yaml': config }, sh: write },
    { edit: 'b.txt', from: 'one', to: 'two' },
  ]);
  const scanner = scannerOf(editor.tap.child.pid);
  editor.tap.child.kill('SIGKILL');
  await editor.tap.exited;
  await until(() => expect(() => process.kill(scanner, 0)).toThrow());

  const wanted = [
    'modified b.txt phantom',
    'modified config.yaml confirmed',
    'added src/settings disk-only',
    'added src/token disk-only',
  ];
  expect(brief(await tapsJson(['changes', '--db', editor.db]))).toEqual(wanted);
  expect(JSON.stringify(editor.run().changes())).not.toContain(token);
  const db = newDb();
  for (const [name, flags] of [
    ['whole', []],
    ['part', ['--session', session]],
  ]) {
    const file = join(newFolder(), 'run.ndjson');
    const { stdout } = await taps(['export', '--db', editor.db, ...flags]);
    expect(stdout).not.toMatch(/old-horse-1|new-horse-2|third-horse-3/);
    writeFileSync(file, stdout);
    await importRuns(file, { db, run: name });
    expect(brief(openRecording(db).run(name).changes())).toEqual(wanted);
  }
  await importRuns(editor.db, { db, run: 'copy' });
  await taps(['prune', '--db', db, '--run', 'whole', '--yes']);
  expect(brief(openRecording(db).run('copy').changes())).toEqual(wanted);
  expect(query(db, 'SELECT DISTINCT run_id FROM observations')).toHaveLength(2);
});

test('the scanner gets whole lines, and each that matters, however the traffic is cut', () => {
  const needed = ['{"id":1,"result":{}}', '{"sessionUpdate":"tool_call_update"}', '{"sessionUpdate":"state_update"}'];
  const streamed = '{"sessionUpdate":"agent_message_chunk","messageId":"m"}';
  expect(new LineSieve().sift(Buffer.from(`${streamed}\n`.repeat(3)), 'all')).toBeUndefined();
  const traffic = fc.array(fc.constantFrom(...needed, streamed, streamed, streamed), { maxLength: 20 });
  const check = (lines, size) => {
    const [sieve, bytes] = [new LineSieve(), Buffer.from(lines.map((line) => `${line}\n`).join(''))];
    let got = '';
    for (let start = 0; start < bytes.length; start += size)
      got += sieve.sift(bytes.subarray(start, start + size), 'all') ?? '';
    const isNeeded = (line) => line !== streamed;
    expect(got.split('\n').filter(isNeeded)).toEqual([...lines.filter(isNeeded), '']);
  };
  fc.assert(fc.property(traffic, fc.integer({ min: 1, max: 300 }), check), { seed: 1, numRuns: 500 });
});
