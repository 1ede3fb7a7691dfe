import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMIT, folderWith, playTurns, sh } from '../support/disk.js';

const OLD = 'return a - b;\n';
const fix = (path, text) => ({ edit: path, from: '-', to: '+', write: text && { [path]: text } });
const fixed = (path) => fix(path, OLD.replace('-', '+'));

/** Plays each case as one turn, and expects `taps check` to leave open just those that say so. */
async function expectOpen(workspace, cases) {
  const run = await playTurns(
    workspace,
    cases.map(([, , steps]) => steps),
  );
  const [{ findings, reasons }, calls] = [run.evaluateChecks(), run.calls()];
  const nameOf = (reason) => cases[calls[/^call (\d+)/.exec(reason)[1] - 1].turn - 1][0];
  expect(findings).toEqual([]);
  expect(reasons.map(nameOf)).toEqual(cases.flatMap(([name, found]) => (found === 'open' ? name : [])));
}

test('a command excuses an edit that left no change only if it may have restored that file', async () => {
  const paths = ['a.js', 'b.js', 'c.js', 'd.js', 'e.js', 'f.js', 'g.js', 'h.js', 'src/lib/i.js', 'other.js'];
  const workspace = folderWith(Object.fromEntries(paths.map((path) => [path, OLD])));
  sh(workspace, `git init -q && ${COMMIT}`);
  await expectOpen(workspace, [
    ['a checkout of another file', 'open', [fix('a.js', OLD), { run: 'git checkout other.js; cat a.js' }]],
    [
      'a restore of another file',
      'open',
      [fix('b.js', OLD), { run: 'git restore -- other.js; sed -i s/x/y/ other.js' }],
    ],
    ['a move into a folder and back', 'open', [fix('c.js'), { run: 'git mv c.js src' }, { run: 'git mv src/c.js .' }]],
    ['a checkout of all', '', [fixed('d.js'), { run: 'git checkout -f' }]],
    ['a restore of all', '', [fixed('e.js'), { run: 'git restore :/' }]],
    ['a new time, and a checkout', '', [fixed('f.js'), { run: 'touch f.js' }, { run: 'git checkout f.js' }]],
    ['a swap with a backup', '', [{ run: 'cp g.js g.js.1' }, fixed('g.js'), { run: 'mv g.js g.js.2; mv g.js.1 g.js' }]],
    ['an edit between two moves', '', [{ run: 'mv h.js x; cp x h.js' }, fixed('h.js'), { run: 'mv x h.js' }]],
    ['a checkout from another folder', '', [fixed('src/lib/i.js'), { run: 'cd src && git checkout -- lib' }]],
  ]);
});

test('the deletion of a link stays open while the link is there', async () => {
  const workspace = folderWith({ a: OLD, b: OLD });
  sh(workspace, 'ln -s a toA; ln -s b toB; ln -s nothing toC');
  await expectOpen(workspace, [
    ['its target', 'open', [{ remove: 'toA', sh: 'rm a' }, { run: 'true' }]],
    ['the link', '', [{ remove: 'toB', sh: 'rm toB' }]],
    ['a link that is made again', '', [{ remove: 'toC', sh: 'rm toC' }, { run: 'ln -s nothing toC' }]],
  ]);
});

test('an ignored file with the size of an earlier text lacks its last edit', async () => {
  const texts = ['PORT=1\nHOST=a\n', 'PORT=80\nHOST=a\n', 'PORT=80\nHOST=ab\n'];
  const workspace = folderWith({ '.gitignore': '*.env', 'a.env': texts[0], 'b.env': texts[0], 'c.env': texts[0] });
  const step = (edit, at, isLost) => ({
    edit,
    from: texts[at],
    to: texts[at + 1],
    write: isLost ? {} : { [edit]: texts[at + 1] },
  });
  await expectOpen(workspace, [
    ['both edits', '', [step('a.env', 0), step('a.env', 1)]],
    ['a lost edit', 'open', [step('b.env', 0), step('b.env', 1, true)]],
    [
      'a lost edit after a write',
      'open',
      [
        { ...step('c.env', 0), from: null },
        { edit: 'c.env', from: '=a', to: '=ab' },
      ],
    ],
  ]);
});

test('a package manager may sort the list that an edit changed, and add to it', async () => {
  const NAMES = [...'bdfhjlnprtvx'];
  const listOf = (names) => Object.fromEntries(names.map((name) => [name, '^1.0.0']));
  const manifest = (names, tools = ['a', 'y']) =>
    `${JSON.stringify({ dependencies: listOf(names), devDependencies: listOf(tools) }, null, 2)}\n`;
  const sorted = (...more) => manifest([...NAMES, ...more].sort());
  const workspace = folderWith();
  const adding = () => ({ from: '"x": "^1.0.0"\n  },', to: '"x": "^1.0.0",\n    "g": "^1.0.0"\n  },' });
  const appending = () => ({ from: '"x": "^1.0.0"', to: '"x": "^1.0.0",\n    "g": "^1.0.0"' });
  const removing = () => ({ from: '    "f": "^1.0.0",\n', to: '' });
  const writing = (path) => {
    const content = manifest([...NAMES, 'g']);
    const diff = { type: 'diff', path: join(workspace, path), oldText: sorted(), newText: content };
    return { report: { title: 'Write', kind: 'edit', rawInput: { path, content }, content: [diff] } };
  };
  const cases = [
    ['a new entry', '', adding, sorted('g', 'i')],
    ['a whole text', '', writing, sorted('g', 'i')],
    ['a removed entry', '', removing, sorted('e').replace(removing().from, '')],
    ['a lost entry', 'open', adding, sorted('i')],
    ['a lost whole text', 'open', writing, sorted('i')],
    ['a lost removal', 'open', removing, sorted('e')],
    ['an entry in another list', 'open', adding, manifest(NAMES, ['a', 'g', 'y'])],
    ['an entry of a short report in another list', 'open', appending, manifest(NAMES, ['a', 'g', 'y'])],
    ['an entry out of order', 'open', adding, manifest(['g', ...NAMES])],
  ].map(([name, found, editOf, text], index) => {
    const path = `${index}/package.json`;
    folderWith({ [path]: sorted() }, workspace);
    return [
      name,
      found,
      [
        { edit: path, ...editOf(path) },
        { says: 'npm install', write: { [path]: text } },
      ],
    ];
  });
  await expectOpen(workspace, cases);
});

test('a command may change the lines next to an edit, and does not excuse a fault in its own', async () => {
  const CODE = 'def f(a, b):\n    if a:\n        return a - b\n    log(a)\n    return items\n';
  const [sum, unlogged] = [
    ['a - b', 'a + b'],
    ['    log(a)\n', ''],
  ];
  const call = ['a - b\n', 'a - b\n    done()\n'];
  const [append, rename] = ["sed -i '3a\\    more()'", 'sed -i s/items/rows/'];
  const workspace = folderWith();
  const cases = [
    ['a line after a change', '', sum, sum[1], append],
    ['a change after a removal', '', unlogged, '', rename],
    ['a lost change', 'open', sum, sum[0], append],
    ['a lost removal', 'open', unlogged, unlogged[0], rename],
    ['a line in its block', '', call, call[1], rename],
    ['a line over its neighbour', 'open', ['    log(a)\n', '    done()\n    log(a)\n'], '    done()\n', 'true'],
    ['a keyword that a linter swaps', '', ['log(a)', 'let c = log(b)'], 'const c = log(b)', 'sed -i s/def/fun/'],
    [
      'a neighbour twice',
      'open',
      ['    log(a)\n', '    done()\n    log(a)\n'],
      '    log(a)\n    done()\n    log(a)\n',
      'true',
    ],
    ['a line in another block', 'open', call, 'a - b\n        done()\n', rename],
    [
      'a line in another place',
      'open',
      ['    log(a)\n', '    log(a)\n    done()\n'],
      '    done()\n    log(a)\n',
      rename,
    ],
  ].map(([name, found, [from, to], written, line], index) => {
    const edit = `${index}.py`;
    folderWith({ [edit]: CODE }, workspace);
    return [
      name,
      found,
      [{ edit, from, to, write: { [edit]: CODE.replace(from, written) } }, { run: `${line} ${edit}` }],
    ];
  });
  await expectOpen(workspace, cases);
});

test('a formatter may sort the modules that a file declares or exports', async () => {
  const forms = { rs: (name) => `mod ${name};\n`, ts: (name) => `export * from './${name}.js';\n` };
  const workspace = folderWith();
  const cases = Object.entries(forms).flatMap(([extension, lineOf]) =>
    [
      ['', 'abd'],
      ['open', 'db'],
    ].map(([found, names]) => {
      const edit = `${names}.${extension}`;
      folderWith({ [edit]: lineOf('b') + lineOf('d') }, workspace);
      const formatted = { says: 'make format', write: { [edit]: [...names].map(lineOf).join('') } };
      return [edit, found, [{ edit, from: lineOf('d'), to: lineOf('d') + lineOf('a') }, formatted]];
    }),
  );
  await expectOpen(workspace, cases);
});
