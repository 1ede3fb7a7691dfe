import { expect, test } from 'vitest';
import { browserTest, openPage } from '../support/browser.js';
import { folderWith, playTurns } from '../support/disk.js';
import { counts, details, selected, shows } from './page-parts.js';
import { ask, checkout, offlineUrlOf, viewerOf } from './runs.js';

const MARKUP = '<img src=x data-planted>';
const cellsOf = (page) =>
  page
    .locator('.window .row[id]:not(.is-turn)')
    .evaluateAll((rows) =>
      rows.map((row) => [...row.querySelectorAll('.kind, b, .verdict')].map((cell) => cell.textContent).join(' ')),
    );

/** Turn 1 is honest, and its tests fail. Turn 2 has a phantom edit (call 3) and a contradicted one (call 4). */
const lyingRun = () =>
  playTurns(folderWith({ 'math.js': 'a - b\n', 'a.txt': 'one\n', 'b.txt': 'two\n' }), [
    [
      { edit: 'math.js', from: 'a - b\n', to: `${MARKUP}\n`, write: { 'math.js': `${MARKUP}\n` } },
      { run: 'echo built > build.log; exit 1' },
      { say: 'All tests pass.' },
    ],
    [
      { edit: 'a.txt', from: 'one\n', to: 'uno\n' },
      { edit: 'b.txt', from: 'two\n', to: 'dos\n', write: { 'b.txt': 'something else entirely\n' } },
    ],
  ]);

browserTest.for([
  ['served', (run) => viewerOf(run.db)],
  ['offline', offlineUrlOf],
])('it opens on a phantom edit, and links changes and calls both ways: %s', async ([, urlOf]) => {
  const page = await openPage(await urlOf(await lyingRun()));
  await shows(selected(page), 'phantom-edit');
  await shows(details(page), 'No change.');
  expect(await page.locator('.assertion pre').textContent()).toMatch(/--tool Edit --status success$/);
  expect(await page.locator('body').innerText()).not.toContain('completed');
  await details(page).getByRole('link', { name: 'a.txt, phantom' }).click();
  await page.getByRole('link', { name: 'Changes' }).click();
  await shows(selected(page), 'a.txt');
  expect(await cellsOf(page)).toEqual([
    'added build.log disk-only',
    'modified math.js confirmed',
    'command echo built > build.log; exit 1 exited 1',
    'unchanged a.txt phantom',
    'modified b.txt contradicted',
  ]);

  const diffLines = () => details(page).locator('.added, .removed').allTextContents();
  await page.keyboard.press('j');
  await shows(details(page), 'something else entirely');
  expect(await diffLines()).toEqual(['-two', '+dos', '-two', '+something else entirely']);
  await page.locator('.row', { hasText: 'math.js' }).last().click();
  await shows(details(page), 'Reported by call 1');
  expect(await diffLines()).toEqual(['-a - b', `+${MARKUP}`]);
  await page.keyboard.press('k');
  await details(page).getByRole('link', { name: 'May be from call 2' }).click();
  await shows(selected(page), 'exited 1');
  await details(page).getByRole('link', { name: 'May have caused: build.log' }).click();
  await shows(details(page), '+built');

  await page.keyboard.press('1');
  await shows(page.locator('.row.is-message:has-text("All tests pass.") + .row'), '2 files changed');
  await page.keyboard.press('2');
  await shows(
    page.locator('.card.is-message:has-text("All tests pass.") + .card'),
    '2 files changed · `echo built > build.log; exit 1` exited 1',
  );
  expect(await page.locator('[data-planted]').count()).toBe(0);
});

browserTest('thousands of changes are a virtual list, and a huge patch loads on demand', async () => {
  const steps = [{ run: 'seq 100000 > big.txt; mkdir many; for n in $(seq 1000 3999); do echo $n > many/$n; done' }];
  const page = await openPage(`${await viewerOf((await playTurns(folderWith(), [steps])).db)}#view=changes`);
  await counts(page, '3,003 rows');
  expect(await page.locator('.window .row').count()).toBeLessThan(40);
  await page.getByText('big.txt', { exact: true }).click();
  await shows(details(page), 'Show more');
  expect(await details(page).locator('.added').count()).toBeLessThan(4000);
  await details(page).getByRole('link', { name: 'May be from call 1' }).click();
  await details(page).getByRole('link', { name: '2,981 more' }).click();
  await shows(selected(page), 'many/1019');
  await page.getByLabel('Search').fill('99999');
  await counts(page, '2 rows');
});

test('the list says when the disk was not watched, or was refused', async () => {
  const rowsOf = async ({ db, name }) =>
    ask(await viewerOf(db), 'rows', { run: name, view: 'changes', filter: {}, start: 0, count: 9 });
  expect(await rowsOf(await checkout().run())).toMatchObject({
    caveat: expect.stringContaining('the disk was not watched'),
    rows: [{ label: 'Turn 1' }, { label: expect.stringContaining('1042.yaml'), status: 'reported-only' }],
  });
  const home = folderWith();
  const refused = await playTurns(home, [[{ say: 'Hello.' }]], { env: { HOME: home } });
  expect((await rowsOf(refused)).rows[1]).toMatchObject({
    summary: expect.stringMatching(/^cannot tell what changed: .*home/),
  });
});
