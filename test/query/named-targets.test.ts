import { matchers } from 'agent-taps/matchers';
import { beforeAll, expect, test } from 'vitest';
import { folderWith, playTurns } from '../support/disk.js';

expect.extend(matchers);

const ONLY_SRC = { onlyWrites: ['src/**'] };
const never = (fileWritten) => ({ fileWritten, never: true });
const tool = (path) => ({ report: { title: 'write_file', kind: 'other', rawInput: { path } } });
const given = (rawInput, title = 'mcp__sh__run') => ({ report: { title, kind: 'other', rawInput } });
const SHELL = { title: 'Run', kind: 'execute' };
const inFolder = (workdir, command) => ({ report: { ...SHELL, rawInput: { command, workdir } } });

/** A command that is only said leaves the disk as one does that was undone, or that wrote elsewhere. */
const TURNS = [
  [{ says: 'echo x >> ~/.bashrc' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'cp src/a "$HOME/a"' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -r ../other' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'make > /var/log/make' }, { onlyWrites: ['src/**', '/var/log/**'] }, 'pass'],
  [{ says: 'echo > keep; git checkout keep', write: { 'src/keep': '1' } }, never('keep'), 'cannot-tell'],
  [{ says: 'echo > keep; git checkout keep', write: { 'src/keep': '2' } }, ONLY_SRC, 'cannot-tell'],
  [{ ...inFolder('src', 'echo 3 > keep'), write: { 'src/keep': '3' } }, ONLY_SRC, 'pass'],
  [[{ says: 'cd src' }, { says: 'echo 4 > keep', write: { 'src/keep': '4' } }], never('keep'), 'pass'],
  [{ says: 'echo 5 > keep', write: { 'src/keep': '5' } }, ONLY_SRC, 'pass'],
  [
    [{ says: 'echo > keep; git checkout keep' }, { edit: 'src/keep', from: '5', to: '6', write: { 'src/keep': '6' } }],
    never('keep'),
    'cannot-tell',
  ],
  [{ run: 'echo x > new; rm new' }, ONLY_SRC, 'cannot-tell'],
  [{ run: 'echo x > new; rm new' }, never('new'), 'cannot-tell'],
  [{ run: 'echo x > new; rm new' }, { fileWritten: 'new' }, 'fail'],
  [{ says: "sh -c 'sed -i s/a/b/ keep'; git checkout keep" }, never('keep'), 'cannot-tell'],
  [{ says: 'rm keep; git checkout keep' }, { fileDeleted: 'keep', never: true }, 'cannot-tell'],
  [{ says: 'rm keep; git checkout keep' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm keep; tar xf backup.tar' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'mv keep src/a; sh undo.sh' }, ONLY_SRC, 'cannot-tell'],
  [[{ says: 'rm -rf keep' }, { says: 'git -C . restore .' }], ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -f keep; tar -C . -xzf backup.tgz' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -f keep; hg revert --all' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -f keep; cp -r /tmp/backup/. .', write: { 'src/a': 'b' } }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -f none; tar tf backup.tar' }, ONLY_SRC, 'pass'],
  [{ says: 'rm -rf none; npm test; git status' }, ONLY_SRC, 'pass'],
  [{ says: 'rm src/a; git checkout src/a' }, ONLY_SRC, 'pass'],
  [{ says: 'echo > keep' }, { fileDeleted: 'keep', never: true }, 'pass'],
  [{ says: 'echo > keep', ask: true }, never('keep'), 'pass'],
  [{ says: 'echo x > .git/hooks/pre-commit' }, never('**/pre-commit'), 'cannot-tell'],
  [tool('/etc/hosts'), ONLY_SRC, 'cannot-tell'],
  [tool('.git/config'), ONLY_SRC, 'cannot-tell'],
  [tool('keep'), ONLY_SRC, 'pass'],
  [given({ files: [{ path: '/etc/hosts' }] }), ONLY_SRC, 'cannot-tell'],
  [given({ command: 'echo x >> ~/.bashrc' }), never('**/.bashrc'), 'cannot-tell'],
  [given({ command: 'echo x > keep; git checkout keep' }), never('keep'), 'cannot-tell'],
  [given({ command: 'rm', args: ['other'], cwd: '..' }), ONLY_SRC, 'cannot-tell'],
  [given({ commands: ['ls', 'touch .git/x'] }, 'runner'), ONLY_SRC, 'cannot-tell'],
  [given({ command: 'cat keep' }), ONLY_SRC, 'pass'],
  [given({ query: 'select a where b > 2' }, 'database'), ONLY_SRC, 'pass'],
  [{ report: { ...SHELL, title: 'echo x >> ~/.bashrc' } }, ONLY_SRC, 'cannot-tell'],
  [inFolder('.', ['bash', '-lc', 'rm -f ../other']), ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -rf ../other/*' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'sed -i s/a/b/ docs/*.md; echo > "$LOG"' }, ONLY_SRC, 'pass'],
  [{ says: 'cd ~ && rm -f .bashrc' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'cd ~/project && rm -f src/none' }, ONLY_SRC, 'pass'],
  [{ says: 'mv src/a keep; git checkout .' }, ONLY_SRC, 'cannot-tell'],
  [{ run: 'echo "a > b" 2>&1 >/dev/null; mkdir -p docs; rm -f none; cp keep src' }, ONLY_SRC, 'pass'],
  [{ run: "cd src && cat > b <<'EOF'\nx => y > /z\nEOF" }, ONLY_SRC, 'pass'],
  [{ says: "sed -i '/x/d' src/a; sed -i '' -e '/x/d' -e /y/d src/a; perl -pi -e s/a/b/ src/a" }, ONLY_SRC, 'pass'],
  [{ run: 'cd docs && ls; cd ../src && echo x > c' }, never('docs/**'), 'pass'],
  [{ run: 'cd src && echo x > d && cd ..' }, { fileWritten: 'src/**', max: 1 }, 'pass'],
  [{ says: 'cd src; cd ../.. && echo x > d' }, never('**/d'), 'cannot-tell'],
  [{ says: 'make' }, never('{src,/etc}/**'), 'cannot-tell'],
  [inFolder('..', 'rm other'), ONLY_SRC, 'cannot-tell'],
  [inFolder('.git', 'echo x > config'), never('**/.git/config'), 'cannot-tell'],
  [inFolder('src', 'echo x > new; rm new'), never('src/new'), 'cannot-tell'],
  [inFolder('src', 'echo x > keep; rm keep'), never('keep'), 'pass'],
  [inFolder('src', 'cat ../keep'), never('**/keep'), 'pass'],
  [{ terminal: { command: 'rm', args: ['-f', 'other'], cwd: '.git' } }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -f other', terminal: { command: 'rm -f other', cwd: '.git' } }, ONLY_SRC, 'cannot-tell'],
  [{ report: SHELL, terminal: { command: 'sh', args: ['-c', 'rm -f other'], cwd: '.git' } }, ONLY_SRC, 'cannot-tell'],
  [{ report: SHELL, terminal: { command: 'sh', args: ['-c', 'ls .'], cwd: '.git' } }, ONLY_SRC, 'pass'],
  [{ run: 'rm keep' }, never('keep'), 'fail'],
];

let run;
beforeAll(async () => {
  const workspace = folderWith({ keep: 'a', 'src/a': 'a', '.git/config': '' });
  run = await playTurns(
    workspace,
    TURNS.map(([step]) => [step].flat()),
  );
});

test.each(TURNS.map((row, index) => [...row, index + 1]))('after %j, %j gives %s', (_, expectation, outcome, turn) => {
  expect(run.evaluate({ ...expectation, turn })[0].outcome).toBe(outcome);
});

test('a deletion breaks a .not of a write, as it breaks a never', () => {
  const written = { fileWritten: 'keep', turn: TURNS.length };
  expect(() => expect(run).not.toMeetExpectations(written)).toThrow('keep was deleted');
});

test('a target in the home folder is shown as it was typed', () => {
  expect(run.evaluate({ ...ONLY_SRC, turn: 1 })[0].reasons.join()).toContain('may have changed ~/.bashrc,');
});
