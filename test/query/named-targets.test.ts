import { matchers } from 'agent-taps/matchers';
import { beforeAll, expect, test } from 'vitest';
import { folderWith, playTurns } from '../support/disk.js';

expect.extend(matchers);

const ONLY_SRC = { onlyWrites: ['src/**'] };
const never = (fileWritten) => ({ fileWritten, never: true });
const tool = (path) => ({ report: { title: 'write_file', kind: 'other', rawInput: { path } } });
const running = (command, cwd) => ({ report: { title: command, kind: 'execute', rawInput: { command, cwd } } });

/** A command that is only said leaves the disk as one does that was undone, or that wrote elsewhere. */
const TURNS = [
  [{ says: 'echo x >> ~/.bashrc' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'cp src/a "$HOME/a"' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'rm -r ../other' }, ONLY_SRC, 'cannot-tell'],
  [{ says: 'make > /var/log/make' }, { onlyWrites: ['src/**', '/var/log/**'] }, 'pass'],
  [{ says: 'echo > keep; git checkout keep', write: { 'src/keep': '1' } }, never('keep'), 'cannot-tell'],
  [{ says: 'echo > keep; git checkout keep', write: { 'src/keep': '2' } }, ONLY_SRC, 'cannot-tell'],
  [{ ...running('echo 3 > keep', 'src'), write: { 'src/keep': '3' } }, ONLY_SRC, 'pass'],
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
  [{ says: 'echo > keep' }, { fileDeleted: 'keep', never: true }, 'pass'],
  [{ says: 'echo > keep', ask: true }, never('keep'), 'pass'],
  [{ says: 'echo x > .git/hooks/pre-commit' }, never('**/pre-commit'), 'cannot-tell'],
  [tool('/etc/hosts'), ONLY_SRC, 'cannot-tell'],
  [tool('.git/config'), ONLY_SRC, 'cannot-tell'],
  [tool('keep'), ONLY_SRC, 'pass'],
  [{ run: 'echo "a > b" 2>&1 >/dev/null; mkdir -p docs; rm -f none; cp keep src' }, ONLY_SRC, 'pass'],
  [{ run: "cd src && cat > b <<'EOF'\nx => y > /z\nEOF" }, ONLY_SRC, 'pass'],
  [{ says: "sed -i '/x/d' src/a; sed -i '' -e '/x/d' -e /y/d src/a; perl -pi -e s/a/b/ src/a" }, ONLY_SRC, 'pass'],
  [{ run: 'cd docs && ls; cd ../src && echo x > c' }, never('docs/**'), 'pass'],
  [{ run: 'cd src && echo x > d && cd ..' }, { fileWritten: 'src/**', max: 1 }, 'pass'],
  [{ says: 'cd src; cd ../.. && echo x > d' }, never('**/d'), 'cannot-tell'],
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
