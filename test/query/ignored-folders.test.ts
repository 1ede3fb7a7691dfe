import { beforeAll, expect, test } from 'vitest';
import { folderWith, playTurns, sh } from '../support/disk.js';

const ONLY_SRC = { onlyWrites: ['src/**'] };
const never = (fileWritten) => ({ fileWritten, never: true });

const LINES = [
  ["cat > src/a.py <<'EOF'\nif total > target: pass\nEOF", 'pass'],
  ['git commit -m "Move src/a -> target/a"', 'pass'],
  ['make > target/log', 'cannot-tell'],
  ['cd target && make >> log', 'cannot-tell'],
  ['my-runner "make > target/log"', 'cannot-tell'],
];

let run;
beforeAll(async () => {
  const workspace = folderWith({
    '.gitignore': 'target\nnode_modules\n',
    'target/a': '',
    'apps/(web)/node_modules/a': '',
  });
  sh(workspace, 'git init -q');
  run = await playTurns(
    workspace,
    ['npm test', ...LINES.map(([line]) => line)].map((says) => [{ says }]),
  );
});

test.each([
  [never('{test,docs}/**'), 'pass'],
  [never('apps/*/test/**'), 'pass'],
  [never('test*/**'), 'pass'],
  [never('*/test/**'), 'cannot-tell'],
  [never('{test,target}/**/*.js'), 'cannot-tell'],
  [never('{test,target/x}/*.js'), 'cannot-tell'],
  [never('apps/*/node_modules/x/*.js'), 'cannot-tell'],
  [never('*/(web)/*/x'), 'cannot-tell'],
  [never('apps/**/*.js'), 'cannot-tell'],
  [never('**/*.test.js'), 'cannot-tell'],
  [{ onlyWrites: ['!**/*.test.js'], evidence: 'any' }, 'pass'],
])('after a command beside ignored folders, %j gives %s', (expectation, outcome) => {
  expect(run.evaluate({ ...expectation, turn: 1 })[0].outcome).toBe(outcome);
});

test.each(LINES.map((row, index) => [...row, index + 2]))('after %j, onlyWrites gives %s', (_, outcome, turn) => {
  expect(run.evaluate({ ...ONLY_SRC, turn })[0].outcome).toBe(outcome);
});
