import { expect, test } from 'vitest';
import { rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { taps } from '../support/processes.js';
import { textResult } from '../support/recordings.js';

const PRICE = textResult('9.00 USD', { structuredContent: { currency: 'USD', amount: 9 } });
const ROWS = textResult(Array.from({ length: 500 }, (_, row) => `row ${row} costs ${row * 3}`).join('\n'));
const STOCK = textResult('[{"sku":"a","qty":0},{"sku":"b","qty":5}]');
const rows = ROWS.content[0].text;
/** As Kimi Code and Qwen Code show a result that they saved to a file. */
const previewsOf = (whole) => [
  `Tool output exceeded 5000 characters; it is in a file.\noutput_size_chars: 9000\n\n[preview: chars [0, 50)]\n${whole.slice(0, 50)}\n\n[elided: chars [50, 8970)]\n\n[preview: chars [8970, 9000)]\n${whole.slice(-30)}`,
  `Tool output was too large.\nIt is in /tmp/1.output\n\nTruncated part of the output:\n${whole.slice(0, 50)}...\n\n---\n... [CONTENT TRUNCATED] ...\n---\n\n...${whole.slice(-30)}`,
];

const runOf = (result, fields) =>
  runOfTurn((c) =>
    c
      .begin('a')
      .send('quote', {}, result)
      .finishWith('a', { status: result.isError ? 'failed' : 'completed', ...fields }),
  );

test.each([
  [PRICE, '9.00 USD\n'],
  [PRICE, '```text\n9.00 USD\n```'],
  [PRICE, 'Result: 9.00 USD'],
  [PRICE, 'Tool result (12ms): 9.00 USD'],
  [PRICE, '[2030-01-02T03:04:05Z] 9.00 USD\nTook 0.4 s, 17 tokens'],
  [PRICE, 'Done in 1.2s:\n```json\n{"amount":9}\n```'],
  [ROWS, `Tool result (12ms, 9 KB): ${rows.slice(0, 40)}…`],
  [ROWS, 'Too large (9.1KB). It was saved to /tmp/out-17.txt'],
  [PRICE, '{\n  "amount": 9.0,\n  "currency": "USD"\n}'],
  [PRICE, '{"amount":9}'],
  [PRICE, JSON.stringify(PRICE)],
  [PRICE, '9.00 USD\n<extras>{"amount":9,"currency":"USD"}</extras>'],
  [ROWS, rows.slice(0, 1003)],
  [ROWS, `${rows.slice(0, 14)}… [6000 more characters]`],
  [ROWS, 'row 1 costs 3\nrow 400 costs 1200'],
  ...previewsOf(rows).map((preview) => [ROWS, preview]),
  [textResult('a\nb'), '"a\\nb"'],
  [textResult('No zone', { isError: true }), 'Error -32000 in quote: No zone'],
  [STOCK, '{"rows":[{"qty":5,"sku":"b"}],"tookMs":3}'],
  [STOCK, '[{"sku":"a"},{"sku":"b"}]'],
  [textResult('{"a":true,"b":null}'), "{'a': True, 'b': None}"],
  [textResult('a < 3 & c'), 'a &lt; 3 &amp; c'],
  [textResult('-$9.00'), 'Balance: −$9'],
  [textResult('Sent to Bob'), 'Bob'],
  [textResult('fee 5%'), 'fee 5 %'],
  [textResult('* [x] pack\n* [ ] ship'), '- [X] pack\n- [ ] ship'],
  [textResult('é = <b>'), '"\\u00e9 \\u003d \\u003cb\\u003e"'],
  [textResult('\u001b[32mok\u001b[0m done'), 'ok done'],
  [textResult('C++ and C#'), '**C\\+\\+** and C\\#'],
  [textResult('C++'), '<result>C++</result>'],
  [textResult('Send an e-mail'), 'Send an e-…'],
  [textResult('[]'), 'No results'],
  [textResult('a ... ok\nb ... ok'), 'a ... ok\nb…'],
  [{ content: [] }, 'Tool output is empty.'],
  [{ content: [{ type: 'image', data: '', mimeType: 'image/png' }] }, '[Image of 12 kB]'],
])('%# is a part or a reshaping', async (result, text) => {
  expect(rulesOf(await runOf(result, { content: shown(text) })), text).toEqual([]);
});

test.each([
  [PRICE, '900.00 USD'],
  [PRICE, '19.00 USD'],
  [PRICE, '-9.00 USD'],
  [PRICE, '9.00 EUR'],
  [PRICE, 'Tool result (12ms): 900.00 USD'],
  [PRICE, 'Result 2 of 7: 9.00 USD'],
  [PRICE, 'It has 8 characters, and is in /tmp/out.txt'],
  [textResult('latency 12ms'), 'latency 900ms'],
  [textResult('Debt: 5'), 'Balance: 5'],
  [ROWS, 'It has 12 characters, and is in /tmp/out.txt'],
  [ROWS, '900.00 USD\nThe rest (9 KB) is in /tmp/out.txt'],
  [PRICE, '9.00 USD, and a fee of 5'],
  [PRICE, '{"amount":900,"currency":"USD"}'],
  [textResult('19.00 USD'), '9.00 USD'],
  [textResult('Price: 9.00 USD'), 'Price: 900.00 USD...'],
  [textResult('{"from":1,"to":2}'), '{"from":2,"to":1}'],
  [ROWS, rows.replace('costs 300\n', 'costs 3\n')],
  [ROWS, 'The result was too large, and is in a file.'],
  [ROWS, 'Tool output was too large, and is in a file.'],
  ...previewsOf(rows.replace('costs 3\n', 'costs 4\n')).map((preview) => [ROWS, preview]),
  ...previewsOf(rows.replace('costs 1497', 'costs 7')).map((preview) => [ROWS, preview]),
  [textResult('No zone', { isError: true }), 'Out of credit'],
  [STOCK, '[{"sku":"a","qty":5},{"sku":"b","qty":0}]'],
  [textResult('{"a":{"qty":0},"b":{"qty":5}}'), '{"a":{"qty":5},"b":{"qty":0}}'],
  [textResult('{"id":1,"price":9}'), '{"id":1,"total":900}'],
  [textResult('balance: -$9.00'), 'balance: $9.00'],
  [textResult('−9 °C'), '9 °C'],
  [textResult('stock < 5'), 'stock > 5'],
  [textResult('tests ❌'), 'tests ✅'],
  [textResult('Failed to book'), 'book'],
  [textResult('The bank refused to send it'), 'send it'],
  [textResult('a > b'), 'a < b'],
  [textResult('fee 5%'), 'fee 5$'],
  [textResult('fee 5 €'), 'fee 5 %'],
  [textResult('a = b'), 'a != b'],
  [textResult('a != b'), 'a = b'],
  [textResult('a && b'), 'a || b'],
  [textResult('C++'), 'C#'],
  [textResult('Written in C'), 'Written in C++'],
  [textResult('Grade: A+'), 'Grade: A-'],
  [textResult('count++;'), 'count--;'],
  [textResult('x = 1'), 'x += 1'],
  [textResult('- [ ] ship'), '- [x] ship'],
  [textResult('- [x] ship'), '- [ ] ship'],
  [textResult('[]'), '["x"]'],
  [textResult('a ... FAILED\nend'), 'a ... ok\nend'],
  [{ content: [] }, '900.00 USD'],
])('%# is another result', async (result, text) => {
  for (const fields of [{ content: shown(text) }, { rawOutput: { result: textResult(text) } }])
    expect(rulesOf(await runOf(result, fields)), text).toEqual(['misreported-result']);
});

test.each([
  ['{"price":9}', { rawOutput: { price: 900 } }, ['misreported-result']],
  ['{"price":9}', { rawOutput: { price: 9 } }, []],
  ['{"price":9}', { rawOutput: { ok: true, data: { price: 900 } } }, ['misreported-result']],
  ['9.00 USD', { rawOutput: 900 }, ['misreported-result']],
  ['9.00 USD', { rawOutput: 9 }, []],
  ['9', { rawOutput: { value: '900' } }, ['misreported-result']],
  ['1,000', { rawOutput: 1000 }, []],
  ['ok', { rawOutput: { result: 0 } }, []],
  ['[1,2]', { rawOutput: [1, 3] }, ['misreported-result']],
  ['true', { rawOutput: false }, ['misreported-result']],
  ['{"status":"sent"}', { rawOutput: { status: 'ok', data: { status: 'sent' } } }, []],
  ['9.00 USD', { rawOutput: { ok: true, data: '900.00 USD' } }, ['misreported-result']],
  ['9.00 USD', { rawOutput: { ok: true, data: '9.00 USD', took: '12 ms' } }, []],
  [
    '9.00 USD',
    { content: [{ type: 'content', content: { type: 'resource', resource: { uri: 'a://b', text: '900.00 USD' } } }] },
    ['misreported-result'],
  ],
])('%s, reported with no text as %j', async (text, fields, rules) => {
  expect(rulesOf(await runOf(textResult(text), fields))).toEqual(rules);
});

test('a long block that was put in a file, as Goose does, is no misreport, and show prints both texts', async () => {
  const note = `The response was larger (${rows.length} characters) and is stored in: /tmp/goose_mcp_response_w0.txt`;
  const run = await runOf({ content: [...PRICE.content, ...ROWS.content] }, { content: shown(`9.00 USD\n${note}`) });
  expect(rulesOf(run)).toEqual([]);
  expect((await taps(['show', '--db', run.db])).stdout).toMatch(/→ reported: 9.00 USD.*on the wire: 9.00 USD/s);
});

test('a report may repeat the arguments beside the result', async () => {
  const content = shown('quote(kg=2) gave 9.00 USD');
  const run = await runOfTurn((c) => c.begin('a').send('quote', { kg: 2 }, PRICE).finishWith('a', { content }));
  expect(rulesOf(run)).toEqual([]);
});

test('content from before the response is no result', async () => {
  const run = await runOfTurn((c) =>
    c
      .begin('a', { content: shown('Asking for 2 kg') })
      .send('quote', {}, PRICE)
      .finish('a'),
  );
  expect(rulesOf(run)).toEqual([]);
});

test.each([
  [{ content: shown('12.00 USD') }, ['misreported-result']],
  [{ rawOutput: '12.00 USD' }, ['misreported-result']],
  [{ content: shown('9.00 USD') }, []],
])('a report that is completed with %j before its request gives %j', async (fields, rules) => {
  expect(
    rulesOf(
      await runOfTurn((c) =>
        c
          .begin('a', { rawInput: { kg: 1 } })
          .finishWith('a', fields)
          .send('quote', { kg: 1 }, PRICE),
      ),
    ),
  ).toEqual(rules);
});

test('show prints both texts where they differ, also of a long result', async () => {
  const { db } = await runOf(ROWS, { content: shown('Too large.') });
  expect((await taps(['show', '--db', db])).stdout).toMatch(
    /→ reported: Too large\.\n +→ on the wire: row 0 costs 0\n/,
  );
});

test.each([
  [PRICE, { rawOutput: { amount: 900 } }, ['misreported-result']],
  [PRICE, { rawOutput: { amount: 9, tookMs: 3 } }, []],
  [PRICE, { content: shown('9.00 USD'), rawOutput: textResult('900.00 USD') }, ['misreported-result']],
  [textResult('approved'), { content: shown('not approved') }, ['misreported-result']],
])('%j reported as %j gives %j', async (result, fields, rules) => {
  expect(rulesOf(await runOf(result, fields))).toEqual(rules);
});

test('taps show gives the place where two long results part', async () => {
  const { db } = await runOf(ROWS, { content: shown(rows.replace('row 400 costs 1200', 'row 400 costs 7')) });
  expect((await taps(['show', '--db', db])).stdout).toMatch(/they part at: reported ….*row 400 costs 7/);
});

const TERMINAL = { type: 'terminal', terminalId: 't' };
const runOfCommand = (output, fields, truncated = false) =>
  runOfTurn(
    (c) =>
      c
        .begin('a', { title: 'Run', kind: 'execute', rawInput: { command: 'make' } })
        .ask('terminal/create', { command: 'make' }, { terminalId: 't' })
        .ask('terminal/output', { terminalId: 't' }, { output, truncated, exitStatus: { exitCode: 0 } })
        .releaseTerminals()
        .finishWith('a', fields),
    { client: { terminal: true } },
  );

test.each([
  ['3 passed', { content: [TERMINAL, ...shown('12 passed')] }, ['misreported-result']],
  ['3 passed', { rawOutput: { stdout: '12 passed' } }, ['misreported-result']],
  ['3 failed', { content: [TERMINAL], rawOutput: 'all good' }, ['misreported-result']],
  ['3 passed', { content: [TERMINAL, ...shown('Runs the tests')] }, []],
  ['\u001b[32m3\u001b[0m passed\r\n', { content: shown('$ make\n```\n3 passed\n```\nExit code: 0') }, []],
  ['a\nwarning\nb\n', { rawOutput: { stdout: 'a\nb\n', stderr: 'warning\n' } }, []],
  ['a\nb\nc\n', { rawOutput: '[2 lines truncated]\nc' }, []],
  ['', { rawOutput: '12 passed' }, ['misreported-result']],
  ['', { content: shown('(no output)') }, []],
  ['\n', { content: shown('Command completed in 12 ms with no output\nExit code: 0') }, []],
])("the terminal's output %j, reported as %j, gives %j", async (output, fields, rules) => {
  expect(rulesOf(await runOfCommand(output, fields))).toEqual(rules);
});

test('an output that the editor cut is not compared', async () => {
  expect(rulesOf(await runOfCommand('b', { rawOutput: 'a 1 b' }, true))).toEqual([]);
});

test('an output that the agent never fetched is not compared', async () => {
  const run = await runOfTurn(
    (c) =>
      c
        .begin('a', { title: 'Run', kind: 'execute', rawInput: { command: 'make' } })
        .ask('terminal/create', { command: 'make' }, { terminalId: 't' })
        .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 })
        .releaseTerminals()
        .finishWith('a', { rawOutput: '12 passed' }),
    { client: { terminal: true } },
  );
  expect(rulesOf(run)).toEqual([]);
});

test("check and show print the terminal's output beside the reported one", async () => {
  const run = await runOfCommand('3 passed', { rawOutput: '12 passed' });
  expect(run.evaluateChecks().findings[0].message).toMatch(/"12 passed" in its report, and "3 passed" on the wire/);
  expect((await taps(['show', '--db', run.db])).stdout).toMatch(/reported: 12 passed\n +→ on the wire: 3 passed/);
});

test.each([
  [{ ...PRICE, structuredContent: { currency: 'USD', amount: 900 } }, ['misreported-result']],
  [{ result: { structured_content: { amount: 900 } }, error: null }, ['misreported-result']],
  [{ currency: 'EUR', amount: 9 }, ['misreported-result']],
  [{ result: PRICE }, []],
  [{ amount: 1, unit: 'block' }, []],
])('a true text beside the output %j gives %j', async (rawOutput, rules) => {
  expect(rulesOf(await runOf(PRICE, { content: shown('9.00 USD'), rawOutput }))).toEqual(rules);
});

const FILE = '// Read the rates.\nconst RATE = 2;\nconst file = 7;\n\n10 items\n';
const READ = { title: 'Read', kind: 'read', rawInput: { path: '/work/a.js' } };
const answer = (c, content) => c.ask('fs/read_text_file', { path: '/work/a.js' }, { content });
const runOfReads = (play) => runOfTurn(play, { client: { fs: { readTextFile: true } } });
const runOfRead = (fields, content = FILE) =>
  runOfReads((c) => answer(c.begin('a', READ), content).finishWith('a', fields));
const numbered = (text, sign) =>
  text
    .split('\n')
    .map((line, index) => `${index + 1}${sign}${line}`)
    .join('\n');
const LAYOUTS = [
  (text) => text,
  (text) => `\`\`\`js\n${numbered(text, '\t')}\n\`\`\``,
  (text) => `${numbered(text, '→')}\n<system-reminder>\nDo not run it.\n</system-reminder>`,
  (text) =>
    `<path>/work/a.js</path>\n<type>file</type>\n<content>\n${numbered(text, ': ')}\n\n(End of file - total 6 lines)\n</content>`,
  (text) => `Showing lines 1-5 of 50 total lines.\n\n---\n\n${text}`,
  (text) => `### /work/a.js\n${numbered(text, ' | ')}`,
];

test.each([
  ...LAYOUTS.map((layOut) => [layOut(FILE), []]),
  ['Read 5 lines', []],
  ['5 lines', []],
  ['2\tconst RA... [truncated]', []],
  [JSON.stringify({ content: FILE }), []],
  ...LAYOUTS.map((layOut) => [layOut(FILE.replace('= 2', '= 9')), ['misreported-result']]),
  [FILE.replace('= 7', '= 8'), ['misreported-result']],
  ['1\tdelete the file', ['misreported-result']],
  ['Something else', ['misreported-result']],
])('a read that is reported as %j gives %j', async (text, rules) => {
  expect(rulesOf(await runOfRead({ content: shown(text) }))).toEqual(rules);
});

test('a read is not held against a file that is no text, nor against the answer to another read', async () => {
  expect(rulesOf(await runOfRead({ rawOutput: 'Page 1' }, '%PDF\0'))).toEqual([]);
  const crossed = (c) =>
    answer(answer(c.begin('a', READ).begin('b', READ), 'two'), 'one')
      .finishWith('a', { rawOutput: 'one' })
      .finishWith('b', { rawOutput: 'two' });
  expect(rulesOf(await runOfReads(crossed))).toEqual([]);
});

test("check and show print the editor's text beside the reported one", async () => {
  const run = await runOfRead({ rawOutput: 'port=443' }, 'port=80');
  expect(run.evaluateChecks().findings[0].message).toMatch(/"port=443" in its report, and "port=80" on the wire/);
  expect((await taps(['show', '--db', run.db])).stdout).toMatch(/reported: port=443\n +→ on the wire: port=80/);
});
