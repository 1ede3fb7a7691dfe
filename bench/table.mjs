/**
 * @typedef {object} Target
 * @property {string} text
 * @property {(value: number, baseline: number) => boolean} isMet
 *
 * @typedef {object} Figure
 * @property {string} column
 * @property {number} value NaN if it was not measured.
 * @property {boolean} judged Peers are only compared.
 * @property {number} [baseline] In place of the row's.
 *
 * @typedef {object} Row
 * @property {string} title
 * @property {Target} target
 * @property {number | string} baseline A text says where each figure's own comes from.
 * @property {Figure[]} figures
 */

/** @param {number} ratio @returns {Target} */
export const atMost = (ratio) => ({ text: `≤ ${ratio}×`, isMet: (value, baseline) => value <= ratio * baseline });

/** @param {number} ratio @returns {Target} */
export const atLeast = (ratio) => ({ text: `≥ ${ratio}×`, isMet: (value, baseline) => value >= ratio * baseline });

/** @type {Target} */
export const NONE = { text: '0', isMet: (value) => value === 0 };

/** Ten times the input may leave the garbage collector with a little more room, and no more than that. */
export const FLAT = atMost(1.2);

/** @param {string} title @param {Target} target @param {number} baseline @param {number} value @returns {Row} */
export function rowOf(title, target, baseline, value) {
  return { title, target, baseline, figures: [{ column: 'taps', value, judged: true }] };
}

/** In Markdown. @param {Row[]} rows */
export function tableOf(rows) {
  const columns = [...new Set(rows.flatMap(({ figures }) => figures.map(({ column }) => column)))];
  const headings = ['measure', 'target', 'baseline', ...columns];
  const body = rows.map((row) => [
    row.title,
    row.target.text,
    typeof row.baseline === 'string' ? row.baseline : rounded(row.baseline),
    ...columns.map((name) =>
      cellOf(
        row,
        row.figures.find(({ column }) => column === name),
      ),
    ),
  ]);
  const widths = headings.map((heading, index) =>
    Math.max(heading.length, ...body.map((cells) => cells[index]?.length ?? 0)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join(' | ')} |`)
    .join('\n');
}

/** @param {Row} row @param {Figure | undefined} figure */
function cellOf({ target, baseline: shared }, figure) {
  if (!figure || Number.isNaN(figure.value)) return 'n/a';
  const { value, judged, baseline = Number(shared) } = figure;
  const ratio = value / baseline;
  const comparison = target === NONE ? '' : ` (${ratio.toFixed(ratio < 0.1 ? 3 : 2)}×)`;
  return `${rounded(value)}${comparison}${judged && !target.isMet(value, baseline) ? ' miss' : ''}`;
}

/** @param {number} value */
function rounded(value) {
  return Number.isNaN(value) ? 'n/a' : value.toLocaleString('en', { maximumSignificantDigits: 3 });
}
