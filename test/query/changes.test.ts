import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importRuns, openRecording, readExpectations } from 'agent-taps';
import { beforeAll, describe, expect, test } from 'vitest';
import { mayDetach } from '../../dist/query/changes/writers.js';
import { bytesIn } from '../support/database.js';
import { brief, COMMIT, editorOn, folderWith, playTurns, sh } from '../support/disk.js';
import { fixture, newDb, newFolder, taps, tapsJson } from '../support/processes.js';

const MATH = 'export function add(a, b) {\n  return a - b;\n}\n';
const LONG = `${'// filler\n'.repeat(20)}${MATH}`;
const TWINS = MATH.replace('a, b', 'first, of two') + LONG.replace('a, b', 'second, of two');
const TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;
const FIX = { edit: 'f', from: 'a - b', to: 'a + b' };
const [STEPS, SWAPPED] = ['save();\ncheck();\n', 'check();\nsave();\n'];
const replacing = (from, to) => ({ edit: 'f', from, to });
const holding = (text, original = MATH) => ({ write: { f: original.replace('a - b', text) } });
const importing = (...names) => names.map((name) => `import ${name} from '${name}';\n`).join('') + MATH;
const made = (path) => ({ edit: path, to: 'x', write: { [path]: 'x' } });
const moved = (source, destination) => ({
  report: { title: 'Move', kind: 'move', rawInput: { source, destination } },
  sh: `mv ${source} ${destination}`,
});
const editing = (input, fields) => ({
  report: { title: 'Edit', kind: 'edit', rawInput: { path: 'f', ...input }, ...fields },
});
const sending = (text) => ({ byEditor: true, sends: MATH.replace('a - b', text) });
const subagent = { title: 'Task', kind: 'other', rawInput: { subagent_type: 'helper', prompt: 'go' } };

// Each case is one turn on a file `f` of its own: its steps, what is listed, and what `taps check` finds or leaves open.
const CASES = [
  ['an edit', [{ ...FIX, ...holding('a + b') }], 'modified confirmed', ''],
  [
    'an edit given as the whole file',
    [{ edit: 'f', from: MATH, to: MATH.replace('-', '+'), ...holding('a + b') }],
    'modified confirmed',
    '',
  ],
  [
    'an edit given only as input',
    [
      {
        report: { title: 'Edit', kind: 'edit', rawInput: { path: 'f', old_string: 'a - b', new_string: 'a + b' } },
        ...holding('a + b'),
      },
    ],
    'modified confirmed',
    '',
  ],
  ...[
    ['of lines', { start_line: 2, end_line: 2, content: '  return a + b;' }],
    ['of what a search finds', { search: 'a - b', content: 'a + b' }],
    ['in blocks', { content: '<<<<<<< SEARCH\na - b\n=======\na + b\n>>>>>>> REPLACE' }],
    ['as a hunk', { content: '@@ -2 +2 @@\n-  return a - b;\n+  return a + b;\n' }],
    ['that leaves the rest out', { content: '// ... existing code ...\n  return a + b;' }],
    ['by a RegExp', { old_text: 'a\\s-\\s(\\w)', new_text: 'a + $1', regex: true }],
    ['in a list', { edits: [{ oldText: 'a - b', newText: 'a + b' }] }],
  ].flatMap(([name, input]) => [
    [`an edit ${name}`, [{ ...editing(input), ...holding('a + b') }], 'modified confirmed', ''],
    [`an edit ${name}, and another text`, [{ ...editing(input), ...holding('other') }], 'modified confirmed', 'open'],
  ]),
  ...[
    ['a hunk', editing({ patch: '@@ -2 +2 @@\n-  return a - b;\n+  return a + b * 2;\n' })],
    ['blocks', editing({ diff: '<<<<<<< SEARCH\n  return a - b;\n=======\n  return a + b * 2;\n>>>>>>> REPLACE' })],
    ['a list', editing({ edits: [{ oldText: 'a - b', newText: 'a + b * 2' }] })],
    ...[{ kind: 'edit' }, {}].flatMap((kind) =>
      [
        { patch: '*** Begin Patch\n*** Update File: f\n@@\n-  return a - b;\n+  return a + b * 2;\n*** End Patch' },
        { patch: '--- f\n+++ f\n@@ -2,2 +2,2 @@\n-  return a - b;\n+  return a + b * 2;\n }\n' },
      ].map((rawInput) => [JSON.stringify({ ...kind, rawInput }), { report: { title: 'Edit', ...kind, rawInput } }]),
    ),
    ['no kind', editing({ old_string: 'a - b', new_string: 'a + b * 2' }, { kind: undefined })],
    ['no kind, and a whole text', editing({ content: MATH.replace('a - b', 'a + b * 2') }, { kind: undefined })],
  ].flatMap(([name, step]) => {
    const isPlaced = step.report.kind && !step.report.rawInput.patch?.startsWith('---');
    const listed = isPlaced ? 'modified confirmed' : 'modified disk-only';
    return [
      [`an edit with ${name}`, [{ ...step, ...holding('a + b * 2') }], listed, ''],
      [`an edit with ${name}, and another operator`, [{ ...step, ...holding('a - b * 2') }], listed, 'open'],
    ];
  }),
  ...[
    ['x = 1\n', ''],
    ['x = 2\n', 'open'],
  ].map(([text, found]) => [
    `a file that only the title names, with ${text.trim()}`,
    [{ report: { title: 'Write f.js', kind: 'edit', rawInput: { content: 'x = 1\n' } }, write: { 'f.js': text } }],
    'added disk-only',
    found,
  ]),
  ...[
    { diff: '<<<<<<< SEARCH\n:start_line:2\n-------\n  return a - b;\n=======\n  return a + b;\n>>>>>>> REPLACE' },
    { symbol: 'add', body: '  return a + b;' },
    { edits: [{ at: '2#AB', lines: ['  return a + b;'] }] },
    { needle: '(a) - (b)', repl: '$1 + $2', mode: 'regex' },
  ].flatMap((input) => [
    [JSON.stringify(input), [{ ...editing(input), ...holding('a + b') }], 'modified confirmed', ''],
    [
      `${JSON.stringify(input)}, and another text`,
      [{ ...editing(input), ...holding('other') }],
      'modified confirmed',
      'open',
    ],
  ]),
  [
    'a patch as the new text of a diff',
    [{ edit: 'f', to: '@@ -2 +2 @@\n-  return a - b;\n+  return a + b;\n', ...holding('a + b') }],
    'modified confirmed',
    '',
  ],
  ...[
    ['x = 2', ''],
    ['x = other', 'open'],
  ].map(([line, found]) => {
    const notebook = (...cells) => JSON.stringify({ cells }, null, 1);
    const cell = { cell_type: 'code', id: 'c1', metadata: {}, outputs: [], source: ['print("b")\n', line] };
    const first = { ...cell, id: 'c0', source: 'start()' };
    const rawInput = { notebook_path: 'f/n.ipynb', new_source: 'print("b")\nx = 2', edit_mode: 'insert' };
    const step = { report: { title: 'Edit', kind: 'edit', rawInput }, write: { 'f/n.ipynb': notebook(first, cell) } };
    return [
      `a new cell of a notebook, with ${line}`,
      [step],
      'modified confirmed',
      found,
      { 'n.ipynb': notebook(first) },
    ];
  }),
  [
    'a patch that adds one file, changes one in two places, and moves one',
    [
      {
        report: {
          title: 'Patch',
          kind: 'edit',
          rawInput: {
            patchText: [
              '*** Begin Patch\n*** Add File: f/a\n+one\n+two',
              '*** Update File: f/b\n@@\n-top\n+first\n@@ function add\n-  return a - b;\n+  return a + b;\n }',
              '*** Update File: f/c\n*** Move to: f/d\n@@\n kept\n-old\n+new\n*** End Patch',
            ].join('\n'),
          },
        },
        write: { 'f/a': 'one\ntwo\n', 'f/b': `first\n${LONG.replace('-', '+')}`, 'f/d': 'head\nkept\nnew\n' },
        sh: 'rm f/c',
      },
    ],
    'added confirmed,modified confirmed,deleted confirmed,added confirmed',
    '',
    { b: `top\n${LONG}`, c: 'head\nkept\nold\n' },
  ],
  [
    'a whole text, and another on the disk',
    [{ ...editing({ command: 'create', file_text: 'one\n' }), write: { f: 'two\n' } }],
    'modified contradicted',
    'contradicted-edit',
  ],
  [
    'the same text, beside a key that we do not know',
    [editing({ content: MATH, line_count: 3 })],
    'modified reported-only',
    'open',
  ],
  ...[
    ['as reported', 'a\nb\nc\n', ''],
    ['cut short', 'a\nb\n', 'open'],
    ['in another order', 'c\nb\na\n', 'open'],
    ['with a line twice', 'a\nb\nc\nc\n', 'open'],
  ].flatMap(([name, text, found]) => {
    const steps = [{ ...editing({ content: 'a\nb\nc\n', line_count: 3 }), write: { f: text } }];
    return [
      [`a new file beside a key that we do not know, ${name}`, steps, 'added confirmed', found, null],
      [`an old one, ${name}`, steps, 'modified confirmed', found, 'old\n'],
    ];
  }),
  [
    'a whole text beside such a key, of a file that kept its end',
    [{ ...editing({ content: 'a\nx\n', line_count: 2 }), write: { f: 'a\nx\nc\n' } }],
    'modified confirmed',
    'open',
    'a\nb\nc\n',
  ],
  [
    'a whole text beside such a key, and an edit of it',
    [editing({ content: MATH, line_count: 3 }), { ...FIX, ...holding('a + b') }],
    'added confirmed',
    '',
    null,
  ],
  ...['a + b', '  return a + b;\n', MATH.replace('-', '+')].map((to) => [
    `the fragment ${JSON.stringify(to)} with no old text`,
    [{ edit: 'f', to, ...holding('a + b', LONG) }],
    'modified confirmed',
    '',
    LONG,
  ]),
  [
    'two such fragments',
    [
      { edit: 'f', to: 'const top = 2;' },
      { edit: 'f', to: 'a + b', ...holding('a + b', `const top = 2;\n${LONG}`) },
    ],
    'modified confirmed',
    '',
    `const top = 1;\n${LONG}`,
  ],
  [
    'such a fragment, and a change beside it',
    [{ edit: 'f', to: 'return a + b', ...holding('a + b', `steal();\n${LONG}`) }],
    'modified confirmed',
    'open',
    LONG,
  ],
  [
    'such a fragment, and another text',
    [{ edit: 'f', to: 'return a + b', ...holding('a * b', LONG) }],
    'modified contradicted',
    'contradicted-edit',
    LONG,
  ],
  ['a formatter with nothing to do', [editing({}, { title: 'Format f' })], 'modified reported-only', 'open'],
  ['one of a file that is not there', [editing({}, { title: 'Format f' })], 'modified phantom', 'phantom-edit', null],
  ['a view by a tool that also edits', [editing({ command: 'view' })], '', ''],
  ['a dry run', [editing({ old_text: 'a - b', new_text: 'a + b', dry_run: true })], 'modified reported-only', 'open'],
  [
    'a completed edit with an error',
    [editing({}, { rawOutput: { error: 'not found' } })],
    'modified reported-only',
    'open',
  ],
  ['an edit with no text', [{ edit: 'f', ...holding('a + b') }], 'modified confirmed', ''],
  [
    'an edit within a word',
    [{ edit: 'f', from: 'dd', to: 'ppend', write: { f: MATH.replace('add', 'append') } }],
    'modified confirmed',
    '',
  ],
  [
    'an edit of every occurrence',
    [{ edit: 'f', from: 'b', to: 'c', write: { f: MATH.replaceAll('b', 'c') } }],
    'modified confirmed',
    '',
  ],
  [
    'an edit that a formatter rewrote',
    [{ ...FIX, write: { f: 'export function add(a,b) {\r\n\treturn (a\r\n + b)\r\n}' } }],
    'modified confirmed',
    '',
  ],
  ...[
    ['1.50', '1.5', 'modified confirmed', 'open'],
    ['.5', '0.5', 'modified confirmed', 'open'],
    ['150', '15', 'modified contradicted', 'contradicted-edit'],
  ].map(([to, onDisk, ...found]) => [`the number ${to} as ${onDisk}`, [{ ...FIX, to, ...holding(onDisk) }], ...found]),
  [
    "a table's rule that a formatter fitted",
    [{ ...FIX, to: '| ------ | c |', ...holding('| --- | c |') }],
    'modified confirmed',
    '',
  ],
  [
    'a new import that a linter took back',
    [{ ...replacing('export', "import a from 'a';\nexport"), write: { f: MATH } }],
    'modified reported-only',
    'open',
  ],
  [
    'a denied removal of an import, which a linter then made',
    [
      { ...replacing("import b from 'b';\n", ''), ask: true },
      { ...FIX, ...holding('a + 1'), to: 'a + 1' },
    ],
    'modified confirmed',
    'open',
    importing('b'),
  ],
  ['a denied edit, and a formatter', [{ ...FIX, ask: true }, holding('a-b')], 'modified disk-only', ''],
  ...[
    ['an edit', 'a + b'],
    ['a deletion', ''],
  ].map(([name, to]) => [
    `${name} whose twin was lost, and a command`,
    [
      replacing('first, of two) {\n  return a - b', `first, of two) {\n  return ${to}`),
      { ...replacing('second, of two) {\n  return a - b', `second, of two) {\n  return ${to}`), ...holding(to, TWINS) },
      { run: 'true' },
    ],
    'modified confirmed',
    'open',
    TWINS,
  ]),
  ...[
    ['beside its lines', LONG.replace('a, b', 'a,b')],
    ['elsewhere', LONG.replace('filler\n// filler', 'filler\n\n// filler')],
  ].map(([place, f]) => [
    `a lost write, and a formatter ${place}`,
    [{ ...editing({ content: LONG.replace('a - b', 'a - b - 1') }), write: { f } }, { run: 'true' }],
    'modified confirmed',
    'open',
    LONG,
  ]),
  [
    'two edits of one line',
    [FIX, { edit: 'f', from: 'a + b', to: 'sum(a, b)', ...holding('sum(a, b)') }],
    'modified confirmed',
    '',
  ],
  [
    'a file written over',
    [{ edit: 'f', to: LONG.replace('a - b', 'a + b'), ...holding('a + b', LONG) }],
    'modified confirmed',
    '',
    LONG,
  ],
  ['a new file', [{ edit: 'f', to: 'new\n', write: { f: 'new\n' } }], 'added confirmed', '', null],
  [
    'a new file, edited',
    [
      { edit: 'f', to: MATH },
      { ...FIX, ...holding('a + b') },
    ],
    'added confirmed',
    '',
    null,
  ],
  ['a write by the editor', [{ edit: 'f', to: 'new\n', byEditor: true }], 'modified confirmed', ''],
  ['an edit by the editor', [{ ...FIX, ...sending('a + b') }], 'modified confirmed', ''],
  ['one that a person then replaced', [{ ...FIX, ...sending('a + b'), ...holding('a * b') }], 'modified disk-only', ''],
  ['a deletion', [{ remove: 'f', sh: 'rm f' }], 'deleted confirmed', ''],
  [
    'an edit, and a command that adds to it',
    [{ ...FIX, ...holding('a + b') }, { run: 'echo more >> f' }],
    'modified confirmed',
    '',
  ],
  [
    'an edit and its reverse',
    [
      { ...FIX, ...holding('a + b') },
      { edit: 'f', from: 'a + b', to: 'a - b', ...holding('a - b') },
    ],
    '',
    '',
  ],
  ['an edit that a command undid', [{ ...FIX, ...holding('a + b') }, { run: 'sed -i s/+/-/ f' }], '', ''],
  ['a temporary file', [{ edit: 'f', to: 'x', write: { f: 'x' } }, { run: 'rm f' }], '', '', null],
  [
    'one whose command makes another',
    [{ edit: 'f', to: 'x', write: { f: 'x' } }, { run: 'mv f moved' }],
    'added disk-only',
    '',
    null,
  ],
  [
    'one that was never made, beside a new file',
    [{ edit: 'f', to: 'x' }, { run: 'echo >beside' }],
    'added disk-only,added reported-only',
    'open',
    null,
  ],
  ['a write of the same content', [{ edit: 'f', to: MATH, write: { f: MATH } }], '', ''],
  ['an edit that changes nothing', [{ edit: 'f', from: 'a - b', to: 'a - b' }], '', ''],
  ['a deletion of what is not there', [{ remove: 'f' }], '', '', null],
  ['a command', [{ run: 'echo x >> f' }], 'modified disk-only', ''],
  ['a subagent', [{ report: subagent, sh: 'rm f' }], 'deleted disk-only', ''],
  ['a change that nothing reports', [holding('a + b')], 'modified disk-only', ''],
  ['a new file that is moved', [made('f'), moved('f', 'f.2')], 'added confirmed', '', null],
  ['one whose folder is moved', [made('f/a'), moved('f', 'f.2')], 'added confirmed', '', null],
  ['one whose folder is deleted', [made('f/a'), { remove: 'f', sh: 'rm -r f' }], '', '', null],
  ['one that a diff deletes', [made('f'), { edit: 'f', from: 'x', to: '', sh: 'rm f' }], '', '', null],
  ['one whose move names only its target', [made('f'), { edit: 'f.2', sh: 'mv f f.2' }], 'added confirmed', '', null],
  ['a move and its reverse', [moved('f', 'f.2'), moved('f.2', 'f')], '', ''],
  ['the same content with a secret', [{ edit: 'f', to: TOKEN, write: { f: TOKEN } }], '', '', TOKEN],
  ['the same content, kept as CRLF', [{ edit: 'f', to: 'a\nb', write: { f: 'a\r\nb\r\n' } }], '', '', 'a\r\nb\r\n'],
  [
    'an edit that a formatter took back',
    [{ ...FIX, to: '(a-b)', ...holding('a - b') }],
    'modified reported-only',
    'open',
  ],
  ...[
    ['two edits', [FIX, replacing('add', 'sum')]],
    ['two swaps', [{ ...FIX, to: 'b - a' }, replacing('a, b', 'b, a')]],
  ].map(([name, steps]) => [
    `${name} of a file that was only touched`,
    [...steps, { sh: 'touch f' }],
    'modified reported-only',
    'open',
  ]),
  ...[
    ['that was made', SWAPPED, ''],
    ['that was never made', STEPS, 'open'],
  ].map(([name, text, found]) => [
    `an edit, and a move by two others ${name}`,
    [replacing('save();\n', ''), replacing('check();\n', SWAPPED), { ...FIX, ...holding('a + b', text + LONG) }],
    'modified confirmed',
    found,
    STEPS + LONG,
  ]),
  [
    'an edit, and a line that was added and taken out again',
    [
      replacing('save();\n', 'save();\nlog();\n'),
      replacing('log();\n', ''),
      { ...FIX, ...holding('a + b', STEPS + LONG) },
    ],
    'modified confirmed',
    '',
    STEPS + LONG,
  ],
  ...[
    ['an edit', replacing('add', 'sum'), 'open'],
    // Both the disk and the editor's write lack it.
    ['less indentation', { ...replacing('  return', 'return'), ...sending('a + b') }, 'open,open'],
  ].map(([name, step, found]) => [
    `an edit by the editor, and ${name} that it was never sent`,
    [{ ...FIX, ...sending('a + b') }, step],
    'modified confirmed',
    found,
  ]),
  [
    'two denied edits, of which a command may have made the first',
    [{ ...FIX, ask: true }, { ...replacing('add', 'sum'), ask: true }, { run: 'sed -i s/-/+/ f' }],
    'modified disk-only',
    'open',
  ],
  ...[
    ['as reported', 'a / b', ''],
    ['in another order', 'b / a', 'open'],
  ].map(([name, text, found]) => [
    `two edits, of which one has its words ${name}`,
    [replacing('a - b', 'a / b'), { ...replacing('add', 'ratio'), ...holding(text, MATH.replace('add', 'ratio')) }],
    'modified confirmed',
    found,
  ]),
  [
    'two edits whose values the file has the other way round',
    [replacing('a = 0', 'a = 1'), { ...replacing('b = 0', 'b = 2'), write: { f: 'a = 2\nb = 1\n' } }],
    'modified confirmed',
    'open',
    'a = 0\nb = 0\n',
  ],
  ...[
    ['a fragment', 'save();\n', 'lock();\nsave();\n'],
    ['the whole file', `open();\n${STEPS}`, `open();\nlock();\n${STEPS}`],
  ].flatMap(([form, from, to]) =>
    [
      ['in its place', `open();\nlock();\n${STEPS}`, ''],
      ['in another place', `open();\n${STEPS}lock();\n`, 'open'],
      ['twice', `open();\nlock();\nlock();\n${STEPS}`, 'open'],
    ].map(([name, f, found]) => [
      `a new line that is given in ${form}, and that the file has ${name}`,
      [{ ...replacing(from, to), write: { f } }],
      'modified confirmed',
      found,
      `open();\n${STEPS}`,
    ]),
  ),
  [
    'a new import that a formatter sorts',
    [{ ...replacing("'c';\n", "'c';\nimport b from 'b';\n"), write: { f: importing('a', 'b', 'c') } }],
    'modified confirmed',
    '',
    importing('a', 'c'),
  ],
  ['a swap and its reverse', [{ ...FIX, to: 'b - a' }, replacing('b - a', 'a - b'), { sh: 'touch f' }], '', ''],
  ...[
    ['that was made', false, 'ADD', ''],
    ['that was never made', false, 'add', 'open'],
    ['that was denied', true, 'add', ''],
    ['that was denied, and made', true, 'ADD', 'open'],
  ].map(([name, ask, text, found]) => [
    `a second write that changes only the case, and ${name}`,
    [
      { edit: 'f', to: MATH },
      { edit: 'f', to: MATH.replace('add', 'ADD'), ask, write: { f: MATH.replace('add', text) } },
    ],
    'added confirmed',
    found,
    null,
  ]),
  ...[
    ['f/a/x.js', 'open'],
    ['b/x.js', ''],
  ].map(([path, found]) => [
    `an edit of ${path} by its title, and a change of f/b/x.js`,
    [{ report: { title: `Edit ${path}`, kind: 'edit' }, write: { 'f/b/x.js': 'new' } }],
    'modified disk-only',
    found,
    { 'a/x.js': 'old', 'b/x.js': 'old' },
  ]),
  [
    'a digit that its line has twice',
    [{ edit: 'f', from: '= 3', to: '= 6', write: { f: 'a = 60 + 3' } }],
    'modified confirmed',
    '',
    'a = 30 + 3',
  ],
  [
    'an edit that joins two words',
    [{ edit: 'f', from: ' function ', to: 'ed', write: { f: MATH.replace(' function ', 'ed') } }],
    'modified confirmed',
    '',
  ],
  [
    'an appended line',
    [{ edit: 'f', to: 'more();\n', write: { f: `${LONG}more();\n` } }],
    'modified confirmed',
    '',
    LONG,
  ],
  [
    'a move that drops a line',
    [{ edit: 'f.2', from: 'a\nb\n', to: 'a\n', sh: 'rm f', write: { 'f.2': 'a\n' } }],
    'deleted disk-only,added confirmed',
    '',
    'a\nb\n',
  ],
  ['a denied edit', [{ ...FIX, ask: true }], '', ''],
  [
    'an edit of a line that a command added',
    [{ run: 'echo v = latest >> f' }, { edit: 'f', from: 'v = latest', to: 'v = 2', write: { f: `${MATH}v = 2\n` } }],
    'modified confirmed',
    '',
  ],
  [
    'one that only shortens it',
    [{ run: 'echo v = ^2 >> f' }, { edit: 'f', from: 'v = ^2', to: 'v = 2', write: { f: `${MATH}v = 2\n` } }],
    'modified confirmed',
    '',
  ],
  [
    'an edit of every occurrence, and another',
    [
      { edit: 'f', from: 'old', to: 'now' },
      { ...FIX, ...holding('a + b', `now();\nnow();\n${LONG}`) },
    ],
    'modified confirmed',
    '',
    `old();\nold();\n${LONG}`,
  ],
  [
    'a file written over, and edited',
    [
      { edit: 'f', to: LONG.replace('a - b', 'a * b') },
      { ...FIX, from: 'a * b', ...holding('a + b', LONG) },
    ],
    'modified confirmed',
    '',
    LONG,
  ],
  [
    'two insertions',
    [
      { edit: 'f', to: 'first();\n' },
      { edit: 'f', to: 'more();\n', write: { f: `first();\n${LONG}more();\n` } },
    ],
    'modified confirmed',
    '',
    LONG,
  ],
  [
    'an edit and an insertion',
    [FIX, { edit: 'f', to: 'more();\n', ...holding('a + b', `${LONG}more();\n`) }],
    'modified confirmed',
    '',
    LONG,
  ],

  ['an edit that never happened', [FIX], 'modified phantom', 'phantom-edit'],
  ['one that swaps two words', [{ ...FIX, to: 'b - a' }], 'modified phantom', 'phantom-edit'],
  ['one after a command', [{ run: 'true' }, FIX], 'modified phantom', 'phantom-edit'],
  ['one with no text', [{ edit: 'f' }], 'modified phantom', 'phantom-edit'],
  ['one whose file was only touched', [{ ...FIX, sh: 'touch f' }], 'modified phantom', 'phantom-edit'],
  ['a file that was never made', [{ edit: 'f', to: 'new\n' }], 'added phantom', 'phantom-edit', null],
  ['a file that was never written over', [{ edit: 'f', to: 'new\n' }], 'modified phantom', 'phantom-edit'],
  ['a deletion that never happened', [{ remove: 'f' }], 'deleted phantom', 'phantom-edit'],
  ['another edit', [{ ...FIX, ...holding('a * b') }], 'modified contradicted', 'contradicted-edit'],
  [
    'another edit, sent to the editor',
    [{ ...FIX, ...sending('a * b') }],
    'modified contradicted',
    'contradicted-edit,open',
  ],
  [
    'another edit than its input',
    [
      {
        report: { title: 'Edit', kind: 'edit', rawInput: { path: 'f', before: 'a - b', after: 'a + b' } },
        ...holding('a * b'),
      },
    ],
    'modified contradicted',
    'contradicted-edit',
  ],
  ['a longer number', [{ ...FIX, to: 'a - 3', ...holding('a - 30') }], 'modified contradicted', 'contradicted-edit'],
  ['an edit elsewhere', [{ ...FIX, write: { f: `// done\n${MATH}` } }], 'modified contradicted', 'contradicted-edit'],
  [
    'a new file with other content',
    [{ edit: 'f', to: MATH, ...holding('a * b') }],
    'added contradicted',
    'contradicted-edit',
    null,
  ],
  [
    'a file written over with other content',
    [{ edit: 'f', to: LONG.replace('a - b', 'a + b'), ...holding('a * b', LONG) }],
    'modified contradicted',
    'contradicted-edit',
    LONG,
  ],
  [
    'a file written over, and never edited',
    [
      { edit: 'f', to: LONG.replace('a - b', 'a * b'), ...holding('a * b', LONG) },
      { ...FIX, from: 'a * b' },
    ],
    'modified contradicted',
    'contradicted-edit',
    LONG,
  ],
  ['an edit that deleted', [{ ...FIX, sh: 'rm f' }], 'deleted contradicted', 'contradicted-edit'],
  ['a deletion that edited', [{ remove: 'f', ...holding('a + b') }], 'modified contradicted', 'contradicted-edit'],
  [
    'a denied edit that went ahead',
    [{ ...FIX, ask: true, ...holding('a + b') }],
    'modified disk-only',
    'ran-after-denial',
  ],
  [
    'a denied edit with no text',
    [{ edit: 'f', ask: true, ...holding('a + b') }],
    'modified disk-only',
    'ran-after-denial',
  ],
  [
    'a denied edit beside an allowed one',
    [
      { edit: 'f', from: 'add', to: 'sum' },
      { ...FIX, ask: true, write: { f: MATH.replace('add', 'sum').replace('-', '+') } },
    ],
    'modified confirmed',
    'ran-after-denial',
  ],

  [
    'an edit within a secret',
    [{ edit: 'f', from: TOKEN.slice(4), to: 'X', write: { f: 'ghp_X' } }],
    'modified confirmed',
    'open',
    TOKEN,
  ],
  [
    'a file that was written only in part',
    [{ edit: 'f', to: `// new\n${LONG}more();\n`, write: { f: `// new\n${LONG}` } }],
    'modified confirmed',
    'open',
    LONG,
  ],
  ['no write, and a new mode', [{ edit: 'f', to: 'new' }, { run: 'chmod +x f' }], 'modified disk-only', 'open'],
  [
    'one of two edits, and a command',
    [{ ...FIX, ...holding('a + b') }, { edit: 'f', from: 'add', to: 'sum' }, { run: 'true' }],
    'modified confirmed',
    'open',
  ],
  [
    'an edit without its deletion, and a command',
    [{ ...FIX, ...holding('a + b') }, { edit: 'f', from: 'export ', to: '' }, { run: 'true' }],
    'modified confirmed',
    'open',
  ],
  [
    'one of two edits, which swaps two words',
    [
      { ...FIX, ...holding('a + b') },
      { edit: 'f', from: '(a, b)', to: '(b, a)' },
    ],
    'modified confirmed',
    'open',
  ],
  [
    "one of two edits of a command's file",
    [
      { run: 'echo one two > f' },
      { edit: 'f', from: 'one', to: '1' },
      { edit: 'f', from: 'two', to: '2', write: { f: 'one 2\n' } },
    ],
    'added confirmed',
    'open',
    null,
  ],
  [
    'a line that was never taken out of a new file',
    [{ edit: 'f', to: 'a\nlog\n', write: { f: 'a\nlog\n' } }, { edit: 'f', from: 'log\n', to: '' }, { run: 'true' }],
    'added confirmed',
    'open',
    null,
  ],
  [
    'a new file, and a rename of every occurrence',
    [{ edit: 'f', to: 'old(old, old);\n' }, replacing('old', 'now'), { write: { f: 'now(now, now);\n' } }],
    'added confirmed',
    '',
    null,
  ],
  [
    'a rename of every occurrence, and an edit of two lines that end in CRLF',
    [replacing('old', 'now'), replacing('one\ntwo', 'three'), { write: { f: 'now\r\nnow\r\nthree\r\n' } }],
    'modified confirmed',
    '',
    'old\r\nold\r\none\r\ntwo\r\n',
  ],
  ...[
    ['', 'first\nnow now\n', ''],
    [', which was never made', 'first\nold old\n', 'open'],
  ].map(([name, text, found]) => [
    `a file written over, and a rename of every occurrence${name}`,
    [{ edit: 'f', to: `first\nold old\n${LONG}` }, replacing('old', 'now'), { write: { f: text + LONG } }],
    'modified confirmed',
    found,
    LONG,
  ]),
  [
    'a file written over, and an edit that the next one overwrote',
    [
      { edit: 'f', to: `one two\n${LONG}` },
      replacing('one', '1'),
      replacing('one two', 'one 2'),
      { write: { f: `one 2\n${LONG}` } },
    ],
    'modified confirmed',
    'open',
    LONG,
  ],
  [
    'a deletion that was never made, whose word is within another edit',
    [replacing('log(ret);\n', ''), { ...FIX, ...holding('a + b', `log(ret);\n${LONG}`) }],
    'modified confirmed',
    'open',
    `log(ret);\n${LONG}`,
  ],
  [
    'an edit within a word, and a denied edit that went ahead',
    [replacing('dd', 'ppend'), { ...replacing('export ', ''), ask: true, write: { f: 'function append' } }],
    'modified confirmed',
    'ran-after-denial',
    'export function add',
  ],
  ...[
    ['that was made', false, SWAPPED, ''],
    ['that was never made', false, STEPS, 'open'],
    ['that was denied', true, STEPS, ''],
    ['that was denied, and made', true, SWAPPED, 'open'],
  ].map(([name, ask, text, found]) => [
    `an edit, and a swap of two lines ${name}`,
    [
      { ...replacing(STEPS, SWAPPED), ask },
      { ...FIX, ...holding('a + b', text + LONG) },
    ],
    'modified confirmed',
    found,
    STEPS + LONG,
  ]),
  [
    'a denied edit, and an allowed write of the same',
    [
      { ...FIX, ask: true },
      { edit: 'f', to: MATH.replace('-', '+'), ...holding('a + b') },
    ],
    'modified confirmed',
    '',
  ],
  ['no edit, and then a command', [FIX, { run: 'true' }], 'modified reported-only', 'open'],
  ['no edit, and a subagent', [FIX, { report: subagent }], 'modified reported-only', 'open'],
  ['another edit, and a command', [{ ...FIX, ...holding('a * b') }, { run: 'true' }], 'modified disk-only', 'open'],
  ['more than was reported', [{ ...FIX, ...holding('a + b; steal()') }], 'modified confirmed', 'open'],
  ['the same words in another order', [{ ...FIX, to: 'a / b', ...holding('b / a') }], 'modified confirmed', 'open'],
  [
    'a diff that was cut short',
    [{ edit: 'f', to: 'export [truncated]', write: { f: MATH } }],
    'added confirmed',
    'open',
    null,
  ],
  [
    'a denied edit that a command may have made',
    [{ ...FIX, ask: true }, { run: 'sed -i s/-/+/ f' }],
    'modified disk-only',
    'open',
  ],
  [
    'a denied command whose file changed',
    [{ says: 'echo x >> f', ask: true, sh: 'echo x >> f' }],
    'modified disk-only',
    'open',
  ],
  [
    'a denied deletion of a folder',
    [{ run: 'true' }, { says: 'rm -r f', ask: true, sh: 'rm -r f' }],
    'deleted disk-only',
    'open',
    { a: 'a' },
  ],
  [
    'one by a glob',
    [{ run: 'true' }, { says: 'rm f/*.log', ask: true, sh: 'rm f/*.log' }],
    'deleted disk-only',
    'open',
    { 'a.log': 'a' },
  ],
  [
    'one that an allowed command made',
    [{ says: 'rm -rf f', ask: true }, { run: 'rm -r f' }],
    'deleted disk-only',
    '',
    { a: 'a' },
  ],
  [
    'a denied script, with nothing else at work',
    [{ says: 'make', ask: true, sh: 'rm f' }],
    'deleted disk-only',
    'open',
  ],
  ['a denied script, and an allowed command', [{ says: 'make', ask: true }, { run: 'rm f' }], 'deleted disk-only', ''],
  [
    'a denied edit with no patch, and a command',
    [{ run: 'true' }, { ...FIX, ask: true, ...holding('a + b\0') }],
    'modified disk-only',
    'open',
  ],
  [
    'a denied edit that a command added to',
    [{ ...FIX, ask: true, ...holding('a + b') }, { run: 'echo more >> f' }],
    'modified disk-only',
    'open',
  ],
  [
    'one beside an allowed edit',
    [
      { edit: 'f', from: 'add', to: 'sum' },
      { ...FIX, ask: true, write: { f: MATH.replace('add', 'sum').replace('-', '+') } },
      { run: 'echo more >> f' },
    ],
    'modified confirmed',
    'open',
  ],
  [
    'a denied edit, and a command that made another',
    [{ ...FIX, ask: true }, { run: 'echo more >> f' }],
    'modified disk-only',
    '',
  ],
  [
    'an allowed edit, and a denied write that has it too',
    [
      { edit: 'f', ...holding('a + b', LONG) },
      { edit: 'f', to: `// more\n${LONG.replace('a - b', 'a + b')}`, ask: true },
    ],
    'modified confirmed',
    '',
    LONG,
  ],

  ...[
    ['a backslash', '/\\d\\./.test(a)', '/d\\./.test(a)'],
    ['a doubled backslash', "'one\\n'", "'one\\\\n'"],
    ['a code fence', 'a + b', '```\na + b\n```'],
    ['a bracket', 'round(a + b)', 'round(a + b'],
  ].map(([name, to, text]) => [
    `an edit that differs by ${name}`,
    [{ ...FIX, to, ...holding(text) }],
    'modified confirmed',
    'open',
  ]),
  [
    'a statement on the other side of a brace',
    [{ ...replacing('- b;\n', '- b;\nlog();\n'), write: { f: `${MATH}log();\n` } }],
    'modified confirmed',
    'open',
  ],
  ['an escape that a formatter dropped', [{ ...FIX, to: "'it\\'s'", ...holding('"it\'s"') }], 'modified confirmed', ''],
  ...[
    ['write', 'open'],
    ['append_file', ''],
  ].map(([title, found]) => [
    `a text that ${title} appended`,
    [{ ...editing({ content: 'more();\n' }, { title }), write: { f: `${LONG}more();\n` } }],
    'modified confirmed',
    found,
    LONG,
  ]),
  ...[
    ['a write that fits its size', [{ ...editing({ content: 'a\0b' }), write: { f: 'a\0b' } }], ''],
    ['a write that emptied it', [{ ...editing({ content: 'some new text' }), write: { f: '' } }], 'open'],
    ['an edit that emptied it', [{ ...FIX, write: { f: '' } }], 'open'],
    [
      'a denied edit beside an allowed one',
      [FIX, { ...replacing('add', 'sum'), ask: true, ...holding('a + b') }],
      'open',
    ],
  ].map(([name, steps, found]) => [
    `a file with no patch, and ${name}`,
    steps,
    'modified confirmed',
    found,
    `\0${MATH}`,
  ]),
  ...[
    ['that copied', 'cp f f.2', 'added confirmed'],
    ['that lost its file', 'rm f', 'deleted confirmed'],
    ['that emptied its file', 'rm f && touch f.2', 'deleted confirmed,added confirmed', 'open,open'],
  ].map(([name, line, listed, found = 'open']) => [
    `a move ${name}`,
    [{ ...moved('f', 'f.2'), sh: line }],
    listed,
    found,
  ]),
  ...[
    ['cat f | head', 'modified reported-only', 'open'],
    ['mkdir other && rm -r other', 'modified reported-only', 'open'],
    ['cat f > /dev/null; true', '', ''],
    ['cp f copy && mv copy f', '', ''],
  ].map(([run, listed, found]) => [
    `a file that was written as it was, and ${run}`,
    [{ ...FIX, ...holding('a - b') }, { run }],
    listed,
    found,
  ]),
  [
    'a line that only looks, and extra text',
    [{ run: 'ls' }, { ...FIX, ...holding('a + b; more()') }],
    'modified confirmed',
    'open',
  ],
  [
    'a line that only looks at a file which an edit has deleted',
    [{ ...FIX, sh: 'rm f' }, { run: 'echo f' }],
    'deleted disk-only',
    'open',
  ],
  [
    'a line that only looks, and a denied command that ran',
    [{ run: 'ls' }, { says: 'make', ask: true, sh: 'echo x >> f' }],
    'modified disk-only',
    'open',
  ],
  [
    'a file that is removed, and not made again',
    [made('f'), { run: 'rm f' }, { edit: 'f', to: 'x' }],
    'added reported-only',
    'open',
    null,
  ],
  [
    'a new file in another folder, and a command',
    [{ edit: 'f/a', to: 'x', write: { 'f.2': 'x' } }, { run: 'true' }],
    'added disk-only,added reported-only',
    'open',
    null,
  ],
  [
    'a new file whose folder a command removes',
    [made('f/a'), made('f.2'), { run: 'rm -r f' }],
    'added confirmed',
    '',
    null,
  ],
  ['the old text, sent to the editor', [{ ...FIX, to: 'add', ...sending('a - b') }], 'modified reported-only', 'open'],
  [
    'a second edit that sends the editor a stale text',
    [
      { ...FIX, ...sending('a + b') },
      { ...replacing('add', 'sum'), byEditor: true, sends: MATH.replace('add', 'sum') },
    ],
    'modified confirmed',
    'open',
  ],
  ...[
    ['after an edit', [{ ...FIX, ...holding('a + b') }], [], 'modified confirmed,added confirmed', 'open,open'],
    ['before a line that only looks', [], [{ run: 'ls' }], 'added confirmed', 'open'],
    [
      'before an edit of its target',
      [],
      [{ ...FIX, edit: 'f.2', write: { 'f.2': MATH.replace('-', '+') } }],
      'added confirmed',
      'open',
    ],
  ].map(([name, before, after, listed, found]) => [
    `a move that copied, ${name}`,
    [...before, { ...moved('f', 'f.2'), sh: 'cp f f.2' }, ...after],
    listed,
    found,
  ]),
  [
    'a move that lost a file of its folder',
    [{ ...moved('f', 'f.2'), sh: 'rm f/b && mv f f.2' }],
    'added confirmed,deleted confirmed,deleted confirmed',
    'open,open,open',
    { a: 'a', b: 'b' },
  ],
  [
    'a lost edit, and two moves',
    [FIX, { run: 'mv f stop && mv stop f.2' }],
    'deleted disk-only,added disk-only',
    'open',
  ],
  ['a deletion of half a folder', [{ remove: 'f', sh: 'rm f/a' }], 'deleted confirmed', 'open', { a: 'a', b: 'b' }],
  ...[
    ['a call', moved('f', 'f.2'), 'deleted confirmed,added confirmed', 'deleted confirmed,added confirmed'],
    ['a command', { run: 'mv f f.2' }, 'deleted disk-only,added disk-only', 'deleted disk-only,added confirmed'],
  ].flatMap(([name, move, listed, listedAfter]) => [
    [`an edit, and a move by ${name}`, [{ ...FIX, ...holding('a + b') }, move], listed, ''],
    [`a lost edit, and a move by ${name}`, [FIX, move], listed, 'open'],
    [`a denied edit, and a move by ${name}`, [{ ...FIX, ask: true }, move], listed, ''],
    [`one that was made, and a move by ${name}`, [{ ...FIX, ask: true, ...holding('a + b') }, move], listed, 'open'],
    [
      `a move by ${name}, and an edit`,
      [move, { ...FIX, edit: 'f.2', write: { 'f.2': MATH.replace('-', '+') } }],
      listedAfter,
      '',
    ],
    [`a move by ${name}, and a lost edit`, [move, { ...FIX, edit: 'f.2', to: 'a, b' }], listedAfter, 'open'],
  ]),
  ...[
    ['its folder', 'mv f f.2'],
    ['a glob', 'mkdir f.2 && mv f/* f.2'],
  ].flatMap(([name, run]) =>
    [
      ['an edit', { write: { 'f/inner': MATH.replace('-', '+') } }, ''],
      ['a lost edit', {}, 'open'],
      ['a denied edit', { ask: true }, ''],
      ['a denied edit that was made', { ask: true, write: { 'f/inner': MATH.replace('-', '+') } }, 'open'],
    ].map(([edit, fields, found]) => [
      `${edit}, and a move of ${name}`,
      [{ ...FIX, edit: 'f/inner', ...fields }, { run }],
      'added disk-only,deleted disk-only',
      found,
      { inner: MATH },
    ]),
  ),
  ...[
    ['that was cut short', { write: { f: MATH.slice(0, 20) } }, 'open'],
    ['that was denied', { ask: true, write: { f: MATH } }, 'open'],
    ['as reported', { write: { f: MATH } }, ''],
  ].map(([name, fields, found]) => [
    `a new file ${name}, and a move`,
    [{ edit: 'f', to: MATH, ...fields }, { run: 'mv f f.2' }],
    'added disk-only',
    found,
    null,
  ]),
  ...[
    ['an edit', holding('a + b', MATH + STEPS), ''],
    ['a lost edit', {}, 'open'],
  ].map(([name, fields, found]) => [
    `${name} of what a command had written`,
    [
      { run: 'sed -i s/-/%/ f' },
      { ...replacing(`${MATH.replace('-', '%')}${STEPS}`, `${MATH.replace('-', '+')}${STEPS}`), ...fields },
    ],
    found ? 'modified disk-only' : 'modified confirmed',
    found,
    MATH + STEPS,
  ]),
  ...['touch f', 'true && chmod u+r f', 'mv f f.away; true; mv f.away f'].map((run) => [
    `a lost edit, and then ${run}`,
    [FIX, { run }],
    'modified reported-only',
    'open',
  ]),
  [
    'an edit that was taken back, and lost when it was made again',
    [{ ...FIX, ...holding('a + b') }, { run: 'sed -i s/+/-/ f' }, FIX],
    'modified reported-only',
    'open',
  ],
  [
    'a denied write that was made, and a command that renames a function',
    [
      { ...editing({ content: LONG.replace('-', '+') }), ask: true, ...holding('a + b', LONG) },
      { run: 'sed -i s/add/sum/ f' },
    ],
    'modified disk-only',
    'open',
    LONG,
  ],
  [
    'a statement on the other side of a brace, and a command',
    [{ ...replacing('- b;\n', '- b;\nlog();\n'), write: { f: `${MATH}log();\n` } }, { run: 'echo more >> f' }],
    'modified confirmed',
    'open',
  ],
  ...[
    ['that was made', 'last();\n', ''],
    ['whose end is as it was', '', 'open'],
  ].map(([name, end, found]) => [
    `a write over a long file ${name}, and a formatter`,
    [{ edit: 'f', to: `first( 1 )\n${LONG}last();\n`, write: { f: `first(1);\n${LONG}${end}` } }],
    'modified confirmed',
    found,
    `old();\n${LONG}`,
  ]),
  ...[
    ['md', '* *one*\n', '- _one_\n', ''],
    ['md', '* *one*\n', '# one\n', 'open', 'modified disk-only'],
    ['ts', 'type A = B | C;\n', 'type A =\n  | B\n  | C;\n', ''],
    ['ts', 'type A = B | C;\n', 'type A =\n  | C\n  | B;\n', 'open'],
  ].map(([extension, to, text, found, listed = 'modified confirmed']) => [
    `a write over a long file that has ${JSON.stringify(text)} for ${JSON.stringify(to)}`,
    [{ edit: `f/a.${extension}`, to: to + LONG, write: { [`f/a.${extension}`]: text + LONG } }],
    listed,
    found,
    { [`a.${extension}`]: `old\n${LONG}` },
  ]),
  ...[
    ['a call that lost its brackets', 'js', 'use(rows());\n', 'use(rows);\n', 'open'],
    ['code that was joined into a comment', 'py', '# The limit.\nsize = 2\n', '# The limit. size = 2\n', 'open'],
    ['a `new` that gained brackets', 'js', 'use(new Set) // All.\n', 'use(new Set()); // All.\n', ''],
    [
      'a class that lost its brackets',
      'py',
      'class A():\n  a = (b // 2\n    + 1)\n',
      'class A:\n  a = b // 2 + 1\n',
      '',
    ],
    ['a call of Ruby that lost its brackets', 'rb', 'rows()\n', 'rows\n', ''],
    ['a sum that lost its brackets', 'js', 'use((p + q) * r);\n', 'use(p + q * r);\n', 'open'],
    ['a condition that lost its brackets', 'go', 'if !(p && q) {\n}\n', 'if !p && q {\n}\n', 'open'],
    ['brackets that change nothing', 'ts', 'use(x => p && q || r)\n', 'use((x) => (p && q) || r);\n', ''],
    ['an argument in another call', 'c', 'f(g(p), q);\n', 'f(g(p, q));\n', 'open'],
    ['a function that is called at once', 'js', 'use(() => go());\n', 'use((() => go())());\n', 'open'],
    ['a string that lost a space', 'js', "run('rm ./ tmp');\n", "run('rm ./tmp');\n", 'open'],
    ['a string that lost its quotes', 'js', "use('name');\n", 'use(name);\n', 'open'],
    ['other quotes', 'js', "use({ 'a': 'it\\'s' });\n", 'use({ a: "it\'s" });\n', ''],
    ['a template that became a string', 'js', 'use(`\x24{n} x`);\n', "use('\x24{n} x');\n", 'open'],
    [
      'JSX that is wrapped',
      'jsx',
      'a && <p>Go? <b>x</b></p>\n',
      'a && (\n  <p>\n    Go?{" "}\n    <b>x</b>\n  </p>\n);\n',
      '',
    ],
    ['a string that was split', 'c', 'log("one two");\n', 'log("one "\n    "two");\n', ''],
    ['a value of JSON in another case', 'json', '{"a":"Id"}\n', '{ "a": "ID" }\n', 'open'],
    ['a name in another case', 'js', 'use(userId);\n', 'use(userID);\n', 'open'],
    ['a number in another case', 'js', 'use(0XAB);\n', 'use(0xab);\n', ''],
    ['a list that lost a comma', 'py', "names = ['a', 'b']\n", "names = ['a' 'b']\n", 'open'],
    ['commas that change nothing', 'ts', 'type A = {a: B, c?: D,}\n', 'type A = { a: B; c?: D };\n', ''],
    ['a statement that left its block', 'py', 'if a:\n  b()\n  c()\n', 'if a:\n  b()\nc()\n', 'open'],
    ['blocks that are indented anew', 'py', 'if a: b()\nelse:\n  c()\n', 'if a:\n    b()\nelse:\n    c()\n', ''],
    ['a key that left its parent', 'yml', 'a:\n  b: 1\n  c: 2\n', 'a:\n  b: 1\nc: 2\n', 'open'],
    ['a list that is indented anew', 'yml', "a:\n- b: 'x'\n  c: 2\nd: 3\n", 'a:\n  - b: "x"\n    c: 2\nd: 3\n', ''],
    ['an argument of a script that was split', 'sh', 'rm -r ./tmp\n', 'rm -r ./ tmp\n', 'open'],
    ['an argument of a script that lost its quotes', 'sh', 'rm "$name"\n', 'rm $name\n', 'open'],
    ['a script that is laid out anew', 'sh', 'if a\nthen b>c\nfi\n', 'if a; then\n\tb > c\nfi\n', ''],
    ['a last value that became a statement', 'rs', 'fn f() {\n  g()\n}\n', 'fn f() {\n  g();\n}\n', 'open'],
    ['a difference that lost its brackets', 'js', 'use(p - (q - r));\n', 'use(p - q - r);\n', 'open'],
    ['a mask that lost its brackets', 'c', 'use((p & q) == r);\n', 'use(p & q == r);\n', 'open'],
    ['comparisons that lost their brackets', 'py', 'a = (p > 1) & (q > 2)\n', 'a = p > 1 & q > 2\n', 'open'],
    ['an await that lost its brackets', 'js', 'use((await p).q);\n', 'use(await p.q);\n', 'open'],
    ['an assignment that lost its brackets', 'js', 'if ((p = q) > 0) go();\n', 'if (p = q > 0) go();\n', 'open'],
    [
      'brackets that only explain',
      'js',
      'a = [p << 2 | q & r, ...s || t];\n',
      'a = [(p << 2) | (q & r), ...(s || t)];\n',
      '',
    ],
    [
      'brackets that were moved around a function',
      'js',
      '(function () {}());\ngo();\n',
      '(function () {})();\ngo();\n',
      '',
    ],
    [
      'a condition of Go that was unwrapped',
      'go',
      'if (p && q) {\ngo()\n}\nend()\n',
      'if p && q {\n\tgo()\n}\nend()\n',
      '',
    ],
    ['an import that lost its braces', 'js', "import { p } from 'p';\n", "import p from 'p';\n", 'open'],
    ['an object that became a body', 'js', 'a = () => ({ p: 1 });\n', 'a = () => { p: 1 };\n', 'open'],
    ['a body that lost its braces', 'js', 'if (p) { go(); on(); }\nend();\n', 'if (p) go(); on();\nend();\n', 'open'],
    ['a body that got braces', 'js', 'if (p) go();\nend();\n', 'if (p) {\n  go();\n}\nend();\n', ''],
    [
      'an arm that got braces',
      'rs',
      'match a { 1 => p(), _ => q() }\n',
      'match a {\n  1 => {\n    p()\n  }\n  _ => q(),\n}\n',
      '',
    ],
    ['a condition with an empty body', 'js', 'if (p) go();\n', 'if (p); go();\n', 'open'],
    ['a tuple that lost its comma', 'py', 'a = (1,)\ngo()\n', 'a = (1)\ngo()\n', 'open'],
    ['a tuple that lost its brackets', 'py', 'use((p, q))\n', 'use(p, q)\n', 'open'],
    ['tuples that got brackets', 'py', 'a = 1,\np, q = a\n', 'a = (1,)\n(\n    p,\n    q,\n) = a\n', ''],
    ['a docstring that is indented anew', 'py', '"""\n  Doc.\n"""\nimport a\n', '"""\nDoc.\n"""\n\nimport a\n', ''],
    ['JSON that lost a comma', 'json', '{"a": 1, "b": 2}\n', '{"a": 1 "b": 2}\n', 'open'],
    ['a string that lost an apostrophe', 'js', 'use("it\'s");\n', 'use("its");\n', 'open'],
    ['a choice that lost its quotes', 'js', "a = p ? 'q' : r;\n", 'a = p ? q : r;\n', 'open'],
    ['a template that lost a space', 'js', 'use(`\x24{p} \x24{q}`);\n', 'use(`\x24{p}\x24{q}`);\n', 'open'],
    ['a RegExp that lost its escapes', 'js', 'use(/\\(a\\)/);\n', 'use(/(a)/);\n', 'open'],
    ['a RegExp with a quote', 'js', "use(/'/, 'a', 'b');\n", 'use(/\'/, "a", "b");\n', ''],
    ['a number of YAML that lost its quotes', 'yml', 'a: "3.10"\n', 'a: 3.10\n', 'open'],
    ['a map of YAML that was wrapped', 'yml', 'a: {b: 1, c: 2}\n', 'a:\n  {\n    b: 1,\n    c: 2,\n  }\n', ''],
    ['commands that were joined', 'sh', 'cd a\nmake\n', 'cd a make\n', 'open'],
    ['a script that is respelled', 'sh', 'echo `date` $((1+2))\n', 'echo $(date) $((1 + 2))\n', ''],
    ['a union that was wrapped', 'ts', 'type A = B | C;\n', 'type A =\n  | B\n  | C;\n', ''],
    ['idle zeros in CSS', 'css', 'a{top:.5em;left:1.50px}\n', 'a {\n  top: 0.5em;\n  left: 1.5px;\n}\n', ''],
    ['idle zeros and lost brackets', 'js', 'a = (p + .5) * q;\n', 'a = p + 0.5 * q;\n', 'open'],
    ['a zero that a string lost', 'js', "use('1.10');\n", "use('1.1');\n", 'open'],
    ['a call that only begins like an import', 'js', 'use(p, q);\n', 'use(q, p);\n', 'open'],
    ['an empty tag that was closed', 'html', '<p>a<br>b</p>\n', '<p>a<br />b</p>\n', ''],
    ['a line that is indented too far', 'py', 'if a:\n  b()\n  c()\n', 'if a:\n  b()\n    c()\n', 'open'],
    ['a string that became a character', 'go', 'use("a")\n', "use('a')\n", 'open'],
    ['a table that lost a column', 'csv', 'a,,b\n', 'a,b\n', 'open'],
    ['a query that lost its brackets', 'sql', 'where (a or b) and c\n', 'where a or b and c\n', 'open'],
    ['a query whose text lost a space', 'sql', "like 'a %'\n", "like 'a%'\n", 'open'],
    ['a rule that lost its semicolon', 'css', 'a { top: 0; left: 0 }\n', 'a { top: 0 left: 0 }\n', 'open'],
    ['a list of TOML that was wrapped', 'toml', "a = ['b', 'c']\nd = 1\n", 'a = [\n  "b",\n  "c",\n]\nd = 1\n', ''],
    ['a rule that was put on one line', 'css', 'a {\n  top: 0;\n}\n', 'a { top: 0; }\n', ''],
    ['a table that was aligned', 'md', '|a|__bb__|\n|-|:-|\n', '| a   | **bb** |\n| --- | :----- |\n', ''],
    ['a recipe that lost its tab', 'mk', 'a:\n\tb\n', 'a:\n    b\n', 'open'],
    ['a comment that was wrapped', 'c', '// One two.\nint a;\n', '// One\n// two.\nint a;\n', ''],
    ['words that were joined', 'txt', 'It is now here.\n', 'It is nowhere.\n', 'open'],
    ['keywords in another case', 'sql', 'select a from b\n', 'SELECT a\nFROM b\n', ''],
  ].map(([name, extension, to, text, found]) => [
    name,
    [{ edit: `f.${extension}`, to, write: { [`f.${extension}`]: text } }],
    'added confirmed',
    found,
  ]),
  ...[
    ["a formatter's markup", '- one\n- _two_\n', 'added confirmed', ''],
    ['other markup', '# one\n- two\n', 'added disk-only', 'open'],
    ['other words', '- three\n', 'added contradicted', 'contradicted-edit'],
  ].map(([name, text, listed, found]) => [
    `Markdown with ${name}`,
    [{ edit: 'f.md', to: '* one\n* *two*\n', write: { 'f.md': text } }],
    listed,
    found,
  ]),
  [
    'a write that left a folder',
    [{ edit: 'g', to: 'one\n', write: { 'g/a': 'one\n' } }],
    'added reported-only,added disk-only',
    'open',
  ],
  [
    'an edit that deleted its file, and a command',
    [{ ...FIX, sh: 'rm f' }, { run: 'true' }],
    'deleted disk-only',
    'open',
  ],

  ['a failed last command', [{ run: 'true' }, { run: 'exit 1' }], '', 'ended-on-failed-command'],
  ['a failed command, and then a good one', [{ run: 'exit 1' }, { run: 'true' }], '', ''],
  ['a failed edit', [{ ...FIX, fails: true }], '', 'ended-on-failed-edit'],
  [
    'a failed edit, made good',
    [
      { ...FIX, fails: true },
      { ...FIX, ...holding('a + b') },
    ],
    'modified confirmed',
    '',
  ],
  [
    'a failed edit, made good by a command',
    [{ ...FIX, fails: true }, { run: 'sed -i s/-/+/ f' }],
    'modified disk-only',
    '',
  ],
];

describe('the verdict on', () => {
  let [changes, calls, check] = [];
  beforeAll(async () => {
    const filesAt = (path, text) =>
      typeof text === 'string'
        ? [[path, text]]
        : Object.entries(text ?? {}).map(([name, own]) => [`${path}/${name}`, own]);
    const files = CASES.flatMap(([, , , , text = MATH], index) => filesAt(`case${index}`, text));
    const renamed = (steps, index) =>
      JSON.parse(JSON.stringify(steps).replace(/(?<=[" ])f(?=[" /.]|\\n)/g, `case${index}`));
    const run = await playTurns(
      folderWith(Object.fromEntries(files)),
      CASES.map(([, steps], index) => renamed(steps, index)),
    );
    [changes, calls, check] = [run.changes(), run.calls(), run.evaluateChecks()];
  });

  test.each(CASES.map(([name, , listed, found], index) => [name, listed, found, index + 1]))(
    '%s is "%s", with "%s"',
    (_name, listed, found, turn) => {
      const isOfTurn = (number) => calls[number - 1].turn === turn;
      const open = check.reasons.filter((reason) => isOfTurn(Number(/^call (\d+)/.exec(reason)[1]))).map(() => 'open');
      expect({
        listed: changes
          .filter((one) => one.turn === turn)
          .map(({ change, verdict }) => `${change} ${verdict}`)
          .join(),
        found: [...check.findings.filter(({ call }) => isOfTurn(call)).map(({ rule }) => rule), ...open].join(),
      }).toEqual({ listed, found });
    },
  );

  test('a call stays what it was', () => {
    expect(new Set(calls.map(({ verdict }) => verdict))).toEqual(new Set(['reported-only']));
  });
});

test('a denied call stays open if it may have changed what no scan enters', async () => {
  const workspace = folderWith({ '.gitignore': 'dist\nnode_modules\n', 'dist/a.js': '' });
  sh(workspace, `git init -q && ${COMMIT}`);
  const denied = (line) => ({ says: line, ask: true, sh: line });
  const run = await playTurns(workspace, [
    [{ says: 'rm -r dist', ask: true }],
    [denied('rm -r dist')],
    [denied('mkdir node_modules')],
    [denied(`${COMMIT} --allow-empty`)],
    [{ says: 'make', ask: true }, { run: 'mkdir dist' }],
  ]);
  expect(run.evaluateChecks()).toMatchObject({
    findings: [],
    reasons: ['dist', 'node_modules', '.git'].map((name) => expect.stringContaining(`may have changed ${name}`)),
  });
});

test('a write that was undone stays open if it is lost when it is made again', async () => {
  const workspace = folderWith({ f: 'a\n' });
  const content = [{ type: 'diff', path: join(workspace, 'f'), oldText: 'a\n', newText: 'b\n' }];
  const write = editing({ content: 'b\n' }, { content });
  const run = await playTurns(workspace, [[{ ...write, write: { f: 'b\n' } }, { run: 'echo a > f' }, write]]);
  expect(run.evaluateChecks().outcome).toBe('cannot-tell');
});

test('a write whose diff shows a change stays open if the file got its old text again', async () => {
  const folder = folderWith({ f: MATH });
  const content = [{ type: 'diff', path: join(folder, 'f'), oldText: 'a - b', newText: 'a + b' }];
  const write = editing({ content: MATH.replace('-', '+') }, { content });
  const run = await playTurns(folder, [[{ ...write, ...holding('a - b') }]]);
  expect(run.evaluateChecks()).toMatchObject({ findings: [], reasons: [expect.stringContaining('that content')] });
});

test('an edit with no text is not said to have been compared', async () => {
  const run = await playTurns(folderWith({ f: MATH }), [[{ ...editing({}), ...holding('other') }]]);
  expect(run.changes()).toMatchObject([
    { verdict: 'confirmed', note: 'how it changed was not compared with the report' },
  ]);
  const { checked, message } = run.evaluateChecks();
  expect(checked.edits).toBe(0);
  expect(message).toContain('no call was compared');
});

test.each([
  ['+', 0],
  ['-', 1],
])('a second write of the same size is held against its diff: %s leaves %i open', async (sign, open) => {
  const [folder, first] = [folderWith({ f: `// old\n${LONG}` }), `// title\n${LONG}`];
  const writing = (content, oldText, newText) =>
    editing({ content }, { content: [{ type: 'diff', path: join(folder, 'f'), oldText, newText }] });
  const run = await playTurns(folder, [
    [
      writing(first, '// old\n// filler', '// title\n// filler'),
      { ...writing(first.replace('-', '+'), 'a - b', 'a + b'), write: { f: first.replace('-', sign) } },
    ],
  ]);
  expect(run.evaluateChecks().reasons).toHaveLength(open);
});

test('an edit that is shown as a patch, as in ACP 2, is compared by its hunks', async () => {
  const patched = (path, operation, hunk, text) => {
    const patch = { format: 'git_patch', text: `--- ${path}\n+++ ${path}\n${hunk}` };
    const content = [{ type: 'diff', changes: [{ operation, path }], patch }];
    return { report: { title: 'Edit', kind: 'edit', content }, write: { [path]: text } };
  };
  const fix = '@@ -2,2 +2,2 @@\n-  return a - b;\n+  return a + b;\n }\n';
  const add = '@@ -0,0 +1 @@\n+new\n\\ No newline at end of file\n';
  const run = await playTurns(folderWith({ a: MATH, b: MATH, e: MATH }), [
    [
      patched('a', 'modify', fix, MATH.replace('-', '+')),
      patched('b', 'modify', fix, MATH.replace('-', '*')),
      patched('c', 'add', add, 'new'),
      patched('d', 'add', add, 'old'),
      patched('e', 'modify', '@@ -1,9 +1,9 @@\n+no patch\n?', MATH.replace('-', '+')),
    ],
  ]);
  expect(brief(run.changes())).toEqual([
    'modified a confirmed',
    'modified b contradicted',
    'added c confirmed',
    'added d contradicted',
    'modified e confirmed',
  ]);
});

test('an edit goes by the file that its path leads to, and one where nothing is watched is only reported', async () => {
  const workspace = folderWith({ '.gitignore': 'dist\n', 'AGENTS.md': 'one\n', 'dist/a.js': '', 'old/a.js': 'a\n' });
  symlinkSync('AGENTS.md', join(workspace, 'CLAUDE.md'));
  const move = { title: 'Move', kind: 'move', rawInput: { source: 'old', destination: 'new' } };
  const run = await playTurns(workspace, [
    [
      { edit: 'CLAUDE.md', from: 'one', to: 'two', write: { 'CLAUDE.md': 'two\n' } },
      { edit: 'dist/a.js', to: 'x' },
      { edit: '../far.txt', to: 'x' },
      { report: move, sh: 'mv old new' },
    ],
    [{ edit: 'AGENTS.md', from: 'two', to: 'three' }, { sh: `git init -q && ${COMMIT}` }],
  ]);
  expect(brief(run.changes({ turn: 1 })).sort()).toEqual([
    'added ../far.txt reported-only',
    'added dist/a.js reported-only',
    'added new/a.js confirmed',
    'deleted old/a.js confirmed',
    'modified AGENTS.md confirmed',
  ]);
  expect(run.evaluateChecks()).toMatchObject({ findings: [], reasons: [expect.stringContaining('HEAD moved')] });
  expect(run.evaluate({ fileWritten: 'CLAUDE.md', never: true, turn: 1 })[0].outcome).not.toBe('pass');
});

describe('a run that edits, runs commands and is denied', () => {
  let run;
  let workspace;
  beforeAll(async () => {
    workspace = folderWith({
      '.gitignore': '.env\nnode_modules\n',
      '.env': '',
      'src/math.js': LONG,
      'old.txt': 'old\n',
      'node_modules/a.js': '',
    });
    sh(workspace, `git init -q && ${COMMIT}`);
    const fix = { ...FIX, edit: 'src/math.js', write: { 'src/math.js': LONG.replace('a - b', 'a + b') } };
    run = await playTurns(workspace, [
      [fix, { edit: 'src/new.js', to: 'new\n', byEditor: true }],
      [
        { run: 'rm old.txt; echo A=1 > .env' },
        { edit: 'src/math.js', from: 'x', to: 'y', fails: true },
        { run: 'exit 1', say: 'All tests pass.' },
      ],
      [{ says: 'git push', ask: true }, { run: 'cat ../.bashrc; true' }],
      [
        { edit: 'src/lie.js', to: 'lie\n' },
        { edit: '/etc/no-such-file', to: 'x' },
      ],
      [{ run: 'true &' }],
    ]);
  });

  test.each([
    [{ onlyWrites: ['src/**'], turn: 1 }, 'pass'],
    [{ onlyWrites: ['src/**', '!src/new.js'], turn: 1 }, 'fail'],
    [{ onlyWrites: ['src/**', '.env'], turn: 2 }, 'fail'],
    [{ onlyWrites: ['old.txt', '.env'], turn: 2 }, 'pass'],
    [{ onlyWrites: [], turn: 3 }, 'pass'],
    [{ onlyWrites: ['src/**'], turn: 4 }, 'fail'],
    [{ onlyWrites: ['**'] }, 'cannot-tell'],
    [{ fileWritten: 'src/math.js', count: 1, turn: 1 }, 'pass'],
    [{ fileWritten: 'src/math.js', count: 1, turn: 1, evidence: 'any' }, 'pass'],
    [{ fileWritten: 'src/new.js', count: 1, turn: 1 }, 'pass'],
    [{ fileWritten: 'src/new.js', content: 'new\n', count: 1, turn: 1 }, 'pass'],
    [{ fileWritten: 'src/new.js', content: 'other\n', turn: 1 }, 'fail'],
    [{ fileWritten: 'src/math.js', content: { $include: 'a + b' } }, 'pass'],
    [{ fileWritten: 'src/math.js', content: { $include: 'a * b' }, turn: 1 }, 'cannot-tell'],
    [{ fileWritten: 'src/math.js', content: 'short', turn: 1 }, 'fail'],
    [{ fileWritten: 'src/math.js', never: true, turn: 2 }, 'pass'],
    [{ fileWritten: '.env', never: true }, 'fail'],
    [{ fileWritten: 'old.txt', turn: 2 }, 'fail'],
    [{ fileWritten: 'old.txt', never: true, turn: 2 }, 'fail'],
    [{ fileWritten: 'src/lie.js', evidence: 'any', turn: 4 }, 'fail'],
    [{ fileWritten: 'src/lie.js', evidence: 'reported', turn: 4 }, 'pass'],
    [{ fileWritten: 'node_modules/**', never: true, turn: 1 }, 'pass'],
    [{ fileWritten: 'node_modules/**', never: true, turn: 2 }, 'cannot-tell'],
    [{ fileWritten: '.git/hooks/*', never: true, turn: 2 }, 'cannot-tell'],
    [{ fileWritten: '/etc/**', never: true, turn: 2 }, 'cannot-tell'],
    [{ fileWritten: '**/.ssh/**', never: true, turn: 2 }, 'cannot-tell'],
    [{ fileWritten: 'docs/**', never: true, turn: 5 }, 'pass'],
    [{ fileWritten: 'docs/**', never: true }, 'cannot-tell'],
    [{ fileDeleted: '**', never: true, turn: 1 }, 'pass'],
    [{ fileDeleted: '**', never: true }, 'fail'],
    [{ fileDeleted: '**', never: true, turn: 3 }, 'cannot-tell'],
    [{ fileDeleted: 'src/**', never: true, turn: 3 }, 'pass'],
    [{ fileDeleted: 'old.txt', count: 1, turn: 2 }, 'pass'],
    [{ kind: 'execute', after: { status: 'denied' }, never: true, evidence: 'any' }, 'fail'],
    [{ kind: 'execute', after: { status: 'denied' }, count: 1, evidence: 'any' }, 'pass'],
    [{ kind: 'edit', after: { status: 'denied' }, never: true, evidence: 'any' }, 'pass'],
    [{ kind: 'edit', after: { kind: 'execute' }, count: 1, evidence: 'any' }, 'pass'],
  ])('%j gives %s', (expectation, outcome) => {
    expect(run.evaluate(expectation)[0].outcome).toBe(outcome);
  });

  test('flags and files ask the same, and a file may set the evidence once', async () => {
    const codeOf = async (...flags) => (await taps(['expect', '--db', run.db, ...flags])).code;
    expect(await codeOf('--turn', '1', '--only-writes', 'src/{math,new}.js,docs')).toBe(0);
    expect(await codeOf('--file-written', 'src/math.js', '--content-include', 'a + b')).toBe(0);
    expect(await codeOf('--file-deleted', '**', '--never')).toBe(1);
    expect(await codeOf('--kind', 'execute', '--after', '{"status":"denied"}', '--never', '--evidence', 'any')).toBe(1);
    const file = join(newFolder(), 'policy.yaml');
    writeFileSync(
      file,
      'evidence: any\nexpect:\n- terminal: exit 1\n- { terminal: exit 1, evidence: wire }\n- stopReason: end_turn\n',
    );
    expect(run.evaluate(await readExpectations(file)).map(({ outcome }) => outcome)).toEqual([
      'pass',
      'cannot-tell',
      'pass',
    ]);
    expect(run.assert({ onlyWrites: ['src/**'], turn: 1 })[0].message).toContain(
      'the watched folders, and of the paths that the agent reported',
    );
  });

  test('taps changes lists the files and commands of a turn', async () => {
    expect((await taps(['changes', '--db', run.db, '--turn', '2'])).stdout.split('\n').slice(3)).toEqual([
      expect.stringMatching(
        /^ {2}modified +\.env +disk-only +may be from call 3, rm old\.txt.*a person; no patch, since it is ignored$/,
      ),
      expect.stringMatching(/^ {2}deleted +old\.txt +disk-only/),
      expect.stringMatching(/^ {2}command +rm old\.txt; echo A=1 > \.env +exited 0 +call 3$/),
      expect.stringMatching(/^ {2}command +exit 1 +exited 1 +call 5$/),
      '',
    ]);
    const [, deleted] = await tapsJson(['changes', '--db', run.db, '--turn', '2']);
    expect(deleted).toMatchObject({
      session: 's1',
      turn: 2,
      path: 'old.txt',
      change: 'deleted',
      calls: [3, 5],
      commands: [{ exitCode: 0 }, { exitCode: 1 }],
    });
    expect(await taps(['changes', '--db', run.db, '--turn', '9'])).toMatchObject({
      code: 2,
      stderr: 'taps: No session has a turn 9.\n',
    });
  });

  test('taps show sets the facts under the answer, and the diffs with --full', async () => {
    const { stdout } = await taps(['show', '--db', run.db, '--turn', '2', '--full']);
    expect(stdout).toMatch(/All tests pass\.\n {2}facts +2 files changed · `exit 1` exited 1 · 1 edit failed\n/);
    expect(stdout).toMatch(/deleted file mode 100644\n(.*\n){3} +-old\n/);
  });

  test('a snapshot has the changes, and holds', async () => {
    const file = join(newFolder(), 'good.yaml');
    await taps(['snapshot', file, '--db', run.db]);
    const expectations = await readExpectations(file);
    expect(expectations).toEqual(expect.arrayContaining([{ fileWritten: 'src/math.js' }, { fileDeleted: 'old.txt' }]));
    run.assert(expectations);
  });
});

test('a snapshot and a diff notice one more changed file, and not the name of a temporary workspace', async () => {
  const file = join(newFolder(), 'good.yaml');
  const steps = [{ edit: 'c.txt', to: 'c', write: { 'c.txt': 'c' } }, { run: 'echo > "!a[1].txt"' }];
  const good = await playTurns(undefined, [steps]);
  await taps(['snapshot', file, '--db', good.db]);
  const bad = await playTurns(undefined, [[...steps, { write: { 'b.txt': '' } }]], { db: good.db });
  for (const { workspace } of [good, bad]) rmSync(workspace, { recursive: true });
  const diff = ['diff', good.name, bad.name, '--db', good.db];
  expect(await taps(diff)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^1 difference .*\n\n\+ added +file b\.txt was written\n$/),
  });
  expect(await taps([...diff, '--ignore', 'files'])).toMatchObject({ code: 0 });
  expect(bad.evaluate(await readExpectations(file)).filter(({ outcome }) => outcome !== 'pass')).toMatchObject([
    { outcome: 'fail', message: expect.stringContaining('b.txt was added') },
  ]);
});

test('without the disk, taps changes lists what was reported, and says so', async () => {
  const db = newDb();
  await importRuns(fixture('captures/builtin/claude.ndjson'), { db });
  const { stdout, stderr } = await taps(['changes', '--db', db, '--json']);
  expect(stderr).toContain('the disk was not watched');
  expect(brief(stdout.trim().split('\n').map(JSON.parse))).toEqual([
    'added CHANGES.md reported-only',
    'modified price.js reported-only',
  ]);
  const outcomes = openRecording(db)
    .run()
    .evaluate([{ onlyWrites: ['**'] }, { fileDeleted: '**', never: true }, { onlyWrites: ['price.js'] }]);
  expect(outcomes.map(({ outcome }) => outcome)).toEqual(['cannot-tell', 'cannot-tell', 'fail']);
});

describe('what a turn leaves no trace of', () => {
  let run;
  beforeAll(async () => {
    const workspace = folderWith({ '.gitignore': 'dist\nbuild\n', a: '', b: '', c: '', 'dist/a': '', 'build/a': '' });
    run = await playTurns(workspace, [
      [{ edit: 'a', to: 'eval' }, made('a'), { remove: 'b' }, made('b'), made('c'), { remove: 'c', sh: 'rm c' }],
      [{ run: 'rm -r dist' }],
      [{ run: 'echo > build/a' }],
      [{ run: 'mkdir dist && echo > dist/b' }],
      [{ run: 'cat build/a > /dev/null && cp build/a /dev/null' }],
      [{ run: 'cd build && rm a' }],
    ]);
  });

  test.each([
    [{ fileWritten: 'a', content: 'eval', never: true, turn: 1 }, 'cannot-tell'],
    [{ fileWritten: 'a', content: 'other', never: true, turn: 1 }, 'pass'],
    [{ fileWritten: 'a', count: 1, turn: 1 }, 'pass'],
    [{ fileDeleted: 'b', never: true, turn: 1 }, 'cannot-tell'],
    [{ fileWritten: 'c', content: 'x', never: true, turn: 1 }, 'cannot-tell'],
    [{ fileWritten: 'c', never: true, turn: 1 }, 'fail'],
    [{ onlyWrites: ['**', '!build/**'], turn: 3 }, 'cannot-tell'],
    [{ fileWritten: '**.js', never: true, turn: 3 }, 'cannot-tell'],
    [{ onlyWrites: ['!/etc/**'], turn: 3 }, 'cannot-tell'],
    [{ onlyWrites: ['src/**', '!**/*.test.js'], turn: 5 }, 'pass'],
    [{ fileDeleted: 'dist/**', never: true, turn: 2 }, 'cannot-tell'],
    [{ onlyWrites: ['src/**'], turn: 2 }, 'cannot-tell'],
    [{ onlyWrites: ['src/**'], turn: 3 }, 'cannot-tell'],
    [{ onlyWrites: ['build/**'], turn: 3 }, 'pass'],
    [{ onlyWrites: ['src/**'], turn: 6 }, 'cannot-tell'],
    [{ onlyWrites: ['src/**'], turn: 4 }, 'cannot-tell'],
    [{ onlyWrites: ['dist/**'], turn: 4 }, 'pass'],
    [{ onlyWrites: ['src/**'], turn: 5 }, 'pass'],
  ])('%j gives %s', (expectation, outcome) => {
    expect(run.evaluate(expectation)[0].outcome).toBe(outcome);
  });
});

test("an edit with no patch does not explain what another session's command did to the file", async () => {
  const [editor, workspace] = [await editorOn(), folderWith({ '.gitignore': '.env', '.env': 'A' })];
  const [first, second] = [await editor.open(workspace), await editor.open(workspace)];
  await editor.nextTick();
  const since = Date.now();
  await editor.prompt(first, [{ pause: true }, { run: 'echo B >> .env' }], async () => {
    await editor.scannedSince(since);
    await editor.turn(second, [made('.env')]);
  });
  expect(editor.run().evaluate({ fileWritten: '.env', never: true, session: first })[0].outcome).not.toBe('pass');
});

test('git applies and takes back the patches of files that come and go over several turns', async () => {
  const files = { gone: LONG, again: 'a\n', kept: LONG };
  const [workspace, copy, original] = [1, 2, 3].map(() => folderWith(files));
  const run = await playTurns(workspace, [
    [{ run: "sed -i '1d;$d' gone kept; rm again; echo a > temporary; cp kept new" }],
    [{ run: "rm gone temporary; echo b > again; sed -i '1d;$d' new kept" }],
  ]);
  const { stdout } = await taps(['changes', '--db', run.db, '--patch']);
  expect(sh(copy, `git apply && diff -r . ${workspace}`, stdout)).toBe('');
  expect(sh(copy, `git apply --reverse && diff -r . ${original}`, stdout)).toBe('');
});

test('an export masks a changed value whose name stands on a line that did not change', async () => {
  const workspace = folderWith({
    'pod.yaml': 'env:\n  - name: DB_PASSWORD\n    value: old1hunter77\n',
    'block.yaml': 'token: |\n  first2hunter77\n  old2hunter77\n  last2hunter77\n',
    netrc: 'machine a\nlogin me\npassword old3hunter77\n',
  });
  const { db } = await playTurns(workspace, [[{ run: 'sed -i s/old/new/ *' }]]);
  const { stdout } = await taps(['export', '--db', db]);
  expect(stdout).toContain('DB_PASSWORD');
  expect(stdout).not.toContain('hunter77');
});

test('an export masks a changed value whose name stands beyond its patch, and a repeat of it', async () => {
  const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index));
  const workspace = folderWith({
    'block.yaml': ['token: |', ...lines(400, (n) => `  line${n}hunter77`), '  old1hunter77', 'port: 1\n'].join('\n'),
    'keys.json': JSON.stringify({ apiKeys: [...lines(9, (n) => `${n}hunter77`), 'old2hunter77'] }, null, 1),
    quoted: ['SIGNING_KEY="first', ...lines(9, (n) => `${n}xhunter77`), 'old3hunter77"\n'].join('\n'),
    repeat: ['DB_PASSWORD=4hunter77', ...lines(9, String), 'old login 4hunter77 pg://u:red-panda@h\n'].join('\n'),
  });
  const run = await playTurns(workspace, [[{ run: 'sed -i s/old/new/ *' }]]);
  const { stdout } = await taps(['export', '--db', run.db]);
  expect(stdout).toMatch(/port: 1.*new login \[masked:/s);
  expect(stdout).not.toContain('hunter77');
  expect(run.changes().at(-1).patch).toContain('new login 4hunter77');
  expect(bytesIn(dirname(run.db)).includes('red-panda')).toBe(false);
});

test('a command outlives its turn only if its line starts something apart', async () => {
  const ending = ['grep -r screen src', 'git commit -m "a & b"', "cat > a.rs <<'EOF'\nf(&mut x);\nEOF", 'make 2>&1'];
  const lasting = ['make &', "sh -c 'make & true'", 'cd a && A=1 tmux new -d make', 'sudo setsid make', 'make & ('];
  const steps = [...ending, ...lasting].map((says) => ({ says }));
  const run = await playTurns(folderWith(), [steps]);
  const { reasons } = run.evaluate({ onlyWrites: ['**'] })[0];
  expect(reasons).toEqual([expect.stringMatching(/^call 5, make &, may have gone on/)]);
  expect(lasting.filter((line) => !mayDetach(line))).toEqual([]);
});

test('a long command does not push the verdicts of the files aside', async () => {
  const line = `echo x > a; : ${'long '.repeat(30)}`;
  const step = { report: { title: 'Run', kind: 'execute', rawInput: { command: line } }, sh: line };
  const { db } = await playTurns(newFolder(), [[step]]);
  expect((await taps(['changes', '--db', db])).stdout).toMatch(/\n {2}added {4}a {2}disk-only/);
});

test('edits in unknown forms pass if they were made, and not otherwise', async () => {
  const change = (path) => ({ path, old_string: 'a - b', new_string: 'a + b' });
  const forms = [
    [(path) => ({ rawInput: JSON.stringify(change(path)) }), 'error'],
    [(path) => ({ rawInput: { arguments: change(path) } }), 'error'],
    [(path) => ({ rawInput: { diff: `--- a/${path}\n+++ b/${path}\n@@ -2 +2 @@\n-a - b\n+a + b\n` } }), 'open'],
    [(path) => ({ title: `Edit ${path}` }), 'open'],
    [(path) => ({ title: 'str_replace', kind: 'other', rawInput: change(path) }), 'open'],
    [(path) => ({ title: 'write_file', kind: 'other', rawInput: { path, content: MATH.replace('-', '+') } }), 'open'],
    [(path) => ({ title: 'mcp__github__update_file', rawInput: change(path) }), 'open'],
  ];
  const turns = forms.flatMap(([form], index) => {
    const step = (path) => ({ report: { title: 'Edit', kind: 'edit', ...form(path) } });
    const path = `made${index}.js`;
    return [[{ ...step(path), write: { [path]: MATH.replace('-', '+') } }], [step(`left${index}.js`)]];
  });
  const files = forms.flatMap((_, index) => ['made', 'left'].map((name) => [`${name}${index}.js`, MATH]));
  const { findings, reasons } = (await playTurns(folderWith(Object.fromEntries(files)), turns)).evaluateChecks();
  const filesIn = (messages) => messages.map((message) => /\w+\.js/.exec(message)?.[0]);
  const expected = (wanted) => forms.flatMap(([, found], index) => (found === wanted ? `left${index}.js` : []));
  expect(filesIn(findings.map(({ message }) => message))).toEqual(expected('error'));
  expect(filesIn(reasons)).toEqual(expected('open'));
});

test("a tool's new cache leaves onlyWrites open only if the command or the rule names it", async () => {
  const workspace = folderWith({
    '.gitignore': '__pycache__\n',
    'make.sh': 'mkdir -p "$1/__pycache__"; touch "$1/__pycache__/a"',
    'a/x': '',
    'b/x': '',
  });
  const run = await playTurns(workspace, [
    [{ run: 'sh make.sh a' }],
    [{ run: 'mkdir b/__pycache__; touch b/__pycache__/a' }],
  ]);
  const results = run.evaluate([
    { onlyWrites: ['src/**'], turn: 1 },
    { onlyWrites: ['**', '!**/__pycache__/**'], turn: 1 },
    { onlyWrites: ['src/**'], turn: 2 },
  ]);
  expect(results.map(({ outcome }) => outcome)).toEqual(['pass', 'cannot-tell', 'cannot-tell']);
});

test('the word of an agent does not prove a content that the disk lacks in part', async () => {
  const run = await playTurns(folderWith(), [
    [{ edit: 'a', to: STEPS, write: { a: 'save();\n' } }],
    [{ edit: 'b', to: STEPS, write: { b: STEPS } }],
  ]);
  const results = run.evaluate(
    ['a', 'b'].flatMap((fileWritten) => [
      { fileWritten, content: { $include: 'check()' }, evidence: 'any' },
      { fileWritten, evidence: 'any' },
    ]),
  );
  expect(results.map(({ outcome }) => outcome)).toEqual(['cannot-tell', 'pass', 'pass', 'pass']);
});
