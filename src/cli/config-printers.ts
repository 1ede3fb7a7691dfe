import { diffLines } from '../hosts/config-diff.js';
import { labelOf } from '../hosts/listing.js';
import type { Outcome, Plan } from '../hosts/plan.js';
import { printable } from '../text/text.js';
import type { Direction } from './edit-configs.js';
import { type Cell, paint, row, type Style, widthOf } from './output.js';

const DIFF_STYLES: Record<string, Style> = { '-': 'red', '+': 'green', '@': 'cyan' };
const MAX_NAME_WIDTH = 40;

export function listingOf(plans: Plan[], { verb, advice }: Direction): string[] {
  if (plans.length === 0) return ['No agents or servers were found. Name a file with --config.'];
  const outcomes = plans.flatMap((plan) => plan.outcomes);
  const nameWidth = Math.max(...outcomes.map(({ entry }) => widthOf(printable(labelOf(entry)))));
  const lines = plans.flatMap(({ config, outcomes }) => [
    `${paint('bold', config.host.title)}  ${printable(config.file.path)}`,
    ...outcomes.flatMap((outcome) => {
      const { entry } = outcome;
      const cells = ['', labelOf(entry), entry.protocol === 'acp' ? 'agent' : 'server', stateOf(outcome, verb)];
      return [row(cells, [0, Math.min(nameWidth, MAX_NAME_WIDTH), 6], true), ...(advice?.(entry, config) ?? [])];
    }),
    '',
  ]);
  const next = `Next: taps ${verb} NAME, or taps ${verb} --all`;
  return [...lines, outcomes.some(({ changes }) => changes) ? next : `There is nothing to ${verb}.`];
}

function stateOf({ entry, wrapped, changes, reason }: Outcome, verb: Direction['verb']): Cell {
  if (reason)
    return { text: `${wrapped ? 'wrapped, and cannot be changed' : 'cannot be wrapped'}: ${reason}`, style: 'yellow' };
  if (wrapped && changes && verb === 'wrap') return { text: 'wrapped, but its tap needs renewing', style: 'yellow' };
  const disabled = entry.disabled ? ', disabled' : '';
  return wrapped ? { text: `wrapped${disabled}`, style: 'green' } : `not wrapped${disabled}`;
}

export function diffOf({ config: { file }, after }: Plan): string[] {
  // Tabs are indentation here, and do no harm to a terminal.
  const show = (line: string): string => paint(DIFF_STYLES[line.charAt(0)], line.split('\t').map(printable).join('\t'));
  const headings = ['---', '+++'].map((mark) => paint('bold', `${mark} ${printable(file.path)}`));
  return [...headings, ...diffLines(file, after).map(show), ''];
}
