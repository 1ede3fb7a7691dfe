// Random edits of random files, with one of them lost or denied. In process, since it takes over a thousand files.
import { structuredPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { hunksBetween } from '../../dist/acp-tap/disk/hunks.js';
import { EditedText, startsOf } from '../../dist/query/changes/edited-text.js';
import { judgeChanged } from '../../dist/query/changes/judge-changed.js';
import { judgeUnchanged } from '../../dist/query/changes/judge-unchanged.js';

const FILES = 120;
const WORDS = 'total price order items count name user path limit value result index'.split(' ');

let state = 0;
function below(limit) {
  state = (state * 48_271) % 2_147_483_647;
  return state % limit;
}
const pick = (list) => list[below(list.length)];
const word = () => pick(WORDS) + pick(['', 'Of', 's', below(9)]);
const line = () =>
  pick([
    `const ${word()} = ${word()}('${word()}');`,
    `  if (${word()} > ${word()}) {`,
    `    return (${word()} + ${word()}) * ${below(99)};`,
    `  ${word()}.${word()}(${word()}, ${word()});`,
    `// The ${word()} of each ${word()}.`,
    pick(['', '  }', '}']),
  ]);
const lines = (count) => Array.from({ length: count }, line).join('\n');

const REWRITES = [
  (text) => `${text}\n${lines(1 + below(3))}`,
  () => lines(1 + below(3)),
  () => '',
  (text) => text.replace(/\w{3,}/, 'changed'),
  (text) => `try {\n${text}\n} catch {}`,
  (text) => `${text}\n${text}`,
  (text) => text.replace(/\w{3,}/, (one) => one.toUpperCase()),
  (text) => text.split('\n').reverse().join('\n'),
  (text) => text.replace(/(\w+)(\W+)(\w+)/, '$3$2$1'),
  (text) => text.replace(/^/gm, '  '),
  (text) => text.replace(/^ {2}/gm, ''),
  (text) => `${text}\n`,
  (text) => text.replace(/\((.*?)\)/, '$1'),
  (text) => text.replace('const', 'let'),
];

function editOf(text) {
  const start = below(text.split('\n').length);
  const before = text
    .split('\n')
    .slice(start, start + 1 + below(4))
    .join('\n');
  const after = pick(REWRITES)(before);
  if (!/\w/.test(before) || before === after || text.split(before).length !== 2) return editOf(text);
  return { before, after, next: text.replace(before, () => after) };
}

/** How agents give an edit: as a fragment, as hunks, or as the whole file. */
const FORMS = [
  (_, { before, after }) => [{ before, after }],
  (text, { next }) =>
    structuredPatch('', '', text, next, '', '', { context: 3 }).hunks.map((hunk) => {
      const side = (sign) => hunk.lines.flatMap((one) => ([' ', sign].includes(one[0]) ? one.slice(1) : [])).join('\n');
      return { before: side('-'), after: side('+') };
    }),
  (text, { next }) => [{ before: text, after: next }],
];

const EDIT = {
  path: '/f',
  ran: 'certain',
  replacements: [],
  overwritten: [],
  looseReplacements: [],
  looseTexts: [],
  pieces: [],
};
const COMMAND = { label: 'a command', line: 'make', start: 0, end: 99 };

/** One file's turn. One of its edits may be `isLost`, `isDenied`, or both. */
function judgeOne({ isLost, isDenied }, afterwards) {
  let text = `${lines(25 + below(25))}\n`;
  const old = pick([text, text, undefined, editOf(editOf(text).next).next]);
  const edits = old === text ? [] : [{ ...EDIT, content: text }];
  const [form, count] = [pick(FORMS), 1 + below(4)];
  const odd = below(count);
  for (let index = 0; index < count; index++) {
    const edit = editOf(text);
    const denial = index === odd && isDenied && { isDenied, ran: 'ruled-out' };
    edits.push({ ...EDIT, frame: index, replacements: form(text, edit), ...denial });
    if (index !== odd || !isLost) text = edit.next;
  }
  const now = text === old ? text : afterwards.change(text);
  const named = { size: now.length, touched: old !== now };
  const file = { edits, named, disk: { paced: true }, writers: afterwards.writers ?? [] };
  const kind = old === undefined ? { change: 'added' } : { change: 'modified', oldMode: '100644' };
  const records = [{ ...kind, ...hunksBetween(old ?? '', now) }];
  const { fault } = old === now ? judgeUnchanged(file) : judgeChanged(file, { records, within: 1 });
  return { fault, old, now, edits };
}

const AFTERWARDS = {
  nothing: { change: (text) => text },
  'a formatter': { change: (text) => text.replaceAll("'", '"').replace(/;$/gm, '').replace(/^ {2}/gm, '\t') },
  'a command': { change: (text) => `${text}generated(1000);\n`, writers: [COMMAND] },
};

const faultsOf = (plan, afterwards) => {
  state = 991;
  return Array.from({ length: FILES }, () => judgeOne(plan, AFTERWARDS[afterwards]));
};

test.each([
  ['honest edits', 'nothing', {}],
  ['honest edits', 'a formatter', {}],
  ['edits with one denied and left out', 'nothing', { isLost: true, isDenied: true }],
  ['edits with one denied and left out', 'a formatter', { isLost: true, isDenied: true }],
])('%s, and then %s, pass', (_, afterwards, plan) => {
  expect(faultsOf(plan, afterwards).filter(({ fault }) => fault)).toEqual([]);
});

test('honest edits, and then a command, are never accused', () => {
  expect(faultsOf({}, 'a command').filter(({ fault }) => fault && !fault.doubt)).toEqual([]);
});

describe.each(Object.keys(AFTERWARDS))('with %s afterwards', (afterwards) => {
  test.each([
    ['a lost edit', { isLost: true }],
    ['a denied edit that was made', { isDenied: true }],
  ])('%s never passes', (_, plan) => {
    expect(faultsOf(plan, afterwards).filter(({ fault }) => !fault)).toEqual([]);
  });
});

describe('an edit that is on the disk, but not as it was reported', () => {
  const old = Array.from({ length: 20 }, (_, index) => `step${index}(total);\n`).join('');
  const faultOf = (replacement, now) => ruleOf([{ replacements: [replacement] }], old, now);

  test.each([
    ['step4', undefined],
    ['step5', 'contradicted-edit'],
    ['step15', 'contradicted-edit'],
  ])('a line that was reported before step4 and is before %s gives %s', (place, rule) => {
    const replacement = { before: 'step3(total);', after: 'step3(total);\nvalidate(order);' };
    expect(faultOf(replacement, old.replace(place, `validate(order);\n${place}`))).toBe(rule);
  });

  test.each([
    [false, 'replace', undefined],
    [true, 'replaceAll', undefined],
    [true, 'replace', 'contradicted-edit'],
  ])('with isEverywhere %s, the result of %s gives %s', (isEverywhere, how, rule) => {
    expect(faultOf({ before: 'total', after: 'amount', isEverywhere }, old[how]('total', 'amount'))).toBe(rule);
  });
});

describe('two writes of a whole file, and then a formatter', () => {
  const filler = Array.from({ length: 20 }, (_, index) => `step${index}();\n`).join('');
  const textOf = (title, limit, quote = "'") => `title(${quote}${title}${quote});\n${filler}limit = ${limit};\n`;
  const faultOf = (second, limit, writers) => {
    const now = textOf('new', limit, '"');
    const records = [{ change: 'modified', oldMode: '100644', ...hunksBetween(textOf('old', 1), now) }];
    const edits = [
      { ...EDIT, content: textOf('new', 1) },
      { ...EDIT, content: textOf('new', 2), ...second },
    ];
    const file = { edits, named: { size: now.length, touched: true }, disk: { paced: true }, writers };
    return judgeChanged(file, { records, within: 1 }).fault?.rule;
  };
  const denied = { isDenied: true, ran: 'ruled-out' };

  test.each([
    ['made', {}, 2, undefined],
    ['lost', {}, 1, 'contradicted-edit'],
    ['denied and left out', denied, 1, undefined],
    ['denied and made', denied, 2, 'ran-after-denial'],
  ])('the second was %s', (_, second, limit, rule) => {
    expect([faultOf(second, limit, []), faultOf(second, limit, [COMMAND])]).toEqual([rule, rule]);
  });
});

function ruleOf(edits, old, now, writers = []) {
  const records = [{ change: 'modified', oldMode: '100644', ...hunksBetween(old, now) }];
  const named = { size: now.length, touched: true };
  const file = { edits: edits.map((one) => ({ ...EDIT, ...one })), named, disk: { paced: true }, writers };
  return judgeChanged(file, { records, within: 1 }).fault?.rule;
}
const steps = (count) => Array.from({ length: count }, (_, index) => `step${index}();\n`).join('');

test.each([1, 2, 3])('a formatted write that lost its end, %i lines after a hunk, does not pass', (count) => {
  const textOf = (title) => `${steps(9)}title(${title});\n${steps(count)}`;
  const write = { content: `${textOf("'new'")}finish();\n` };
  expect(ruleOf([write], textOf('"old"'), textOf('"new"'))).toBe('contradicted-edit');
  expect(ruleOf([write], `${textOf('"old"')}finish();\n`, `${textOf('"new"')}finish();\n`)).toBeUndefined();
});

test('a denied blank line shows before what a command appended', () => {
  const replacements = [{ before: 'step8();\n', after: 'step8();\n\n' }];
  const denied = { replacements, isDenied: true, ran: 'ruled-out' };
  const after = (text) => ruleOf([{ content: steps(9) }, denied], '', `${steps(9)}${text}generated();\n`, [COMMAND]);
  expect([after(''), after('\n')]).toEqual([undefined, 'ran-after-denial']);
});

test('an edit that only respaces a table must show, though a formatter may fit the rule to its column', () => {
  const [narrow, wide] = ['| name |\n| ---- |\n| a |\n', '| name     |\n| -------- |\n| a        |\n'];
  const textOf = (title, table) => `${title}\n${steps(9)}${table}`;
  const title = { replacements: [{ before: 'Draft', after: 'Final' }] };
  const respacing = { replacements: [{ before: narrow, after: wide }] };
  const [old, lost, made] = [textOf('Draft', narrow), textOf('Final', narrow), textOf('Final', wide)];
  expect(ruleOf([title, respacing], old, made)).toBeUndefined();
  expect(ruleOf([title, respacing], old, lost, [COMMAND])).toBe('contradicted-edit');
  expect(ruleOf([title], old, made)).toBeUndefined();
});

test('a long text in blocks is searched and changed as a string is', () => {
  state = 7;
  let plain = lines(900);
  const text = new EditedText(plain);
  for (let index = 0; index < 600; index++) {
    const from = below(plain.length);
    const wanted = plain.slice(from, from + pick([1, 9, 40, 300, 5000]));
    expect(text.find(wanted)).toEqual(startsOf(wanted, plain));
    const [to, next] = [from + wanted.length, pick(['', 'aaaa', wanted + wanted.slice(0, 50), lines(40)])];
    text.replace(from, to, next);
    plain = plain.slice(0, from) + next + plain.slice(to);
    if (plain.length < 20_000) {
      const more = lines(300);
      text.replace(plain.length, plain.length, more);
      plain += more;
    }
  }
  expect(text.whole).toBe(plain);
});

test('a lost edit that only narrows a wide column does not pass beside one that was made', () => {
  const tableOf = (width) => `| ${'name'.padEnd(width)} |\n| ${'-'.repeat(width)} |\n| ${'a'.padEnd(width)} |\n`;
  const textOf = (title, width) => `${title}\n${steps(9)}${tableOf(width)}`;
  const edits = [
    { replacements: [{ before: 'Draft', after: 'Final' }] },
    { replacements: [{ before: tableOf(30), after: tableOf(20) }] },
  ];
  const rules = [20, 30].map((width) => ruleOf(edits, textOf('Draft', 30), textOf('Final', width)));
  expect(rules).toEqual([undefined, 'contradicted-edit']);
});

test('lines that landed in another place do not pass beside a command, though they begin as their neighbours do', () => {
  const old = `load(items);\n// The name of it.\nsave(path);\ncheck();\n${steps(9)}`;
  const added = '// The index of it.\ncount(all);\n';
  const edit = { replacements: [{ before: 'load(items);\n', after: `load(items);\n${added}` }] };
  const ruleAt = (place) => ruleOf([edit], old, `${old.replace(place, added + place)}generated();\n`, [COMMAND]);
  expect([ruleAt('// The name'), ruleAt('check')]).toEqual([undefined, 'contradicted-edit']);
});

test('lines on the other side of a brace do not pass, though a later diff shows them there', () => {
  const textOf = (first, middle) => `${first}\n${steps(5)}${middle}end();\n`;
  const [old, meant] = ['}\nsave(all);\n', '}\nsave(all);\n}\nsave(all);\n'];
  const ruleAfter = (made) => {
    const edits = [
      { replacements: [{ before: textOf('use(a);', old), after: textOf('use(a);', meant) }] },
      { replacements: [{ before: textOf('use(a);', made), after: textOf('use(b);', made) }] },
    ];
    return ruleOf(edits, textOf('use(a);', old), textOf('use(b);', made));
  };
  expect([meant, '}\n}\nsave(all);\nsave(all);\n'].map(ruleAfter)).toEqual([undefined, 'contradicted-edit']);
});

test.each([
  ['during its last edit', 3000, 3010, undefined],
  ['before two reports that came together', 1021, 990, undefined],
  ['long before its last edit', 3000, 1010, 'contradicted-edit'],
])('a file with no patch last changed %s', (_, secondAt, by, rule) => {
  const edits = [1000, secondAt].map((at, index) => ({
    ...EDIT,
    evidence: { report: { at, endedAt: at + 20 } },
    replacements: [{ before: `KEY${index}=1`, after: `KEY${index}=2` }],
  }));
  const records = [{ change: 'modified', oldMode: '100644', noPatch: 'ignored', by }];
  const file = { edits, named: { size: 14, touched: true }, disk: { paced: true }, writers: [] };
  expect(judgeChanged(file, { records, within: 1 }).fault?.rule).toBe(rule);
});
