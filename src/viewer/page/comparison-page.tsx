import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { plural } from '../../text/text.js';
import type { ComparedCall, ComparedRow, Comparison } from '../database-api.js';
import { useKeys } from './controls.js';
import { formatCount, Mark } from './marks.js';
import { go, linkTo, linkToRun, NO_FILTER } from './place.js';
import { useAnswer } from './source.js';

const ROWS_AT_ONCE = 200;
const SIDES = [0, 1] as const;

/** Two runs side by side: their figures, and their calls lined up as `taps diff` pairs them. */
export function ComparisonPage({ runs }: { runs: [string, string] }): JSX.Element {
  const [onlyChanges, setOnlyChanges] = useState(false);
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const { answer, query, error } = useAnswer('comparison', { runs, onlyChanges, limit });
  const close = (): void => go({ compare: undefined });
  useKeys({ Escape: close });
  if (error || !answer || String(query?.runs) !== String(runs))
    return <Line as="p" class="empty" text={error ?? 'Comparing.'} />;
  const { doubts, figures, rows, total } = answer;
  return (
    <div class="sheet comparison">
      <div class="tools">
        <Outcome comparison={answer} />
        <label class="end">
          <input type="checkbox" checked={onlyChanges} onChange={() => setOnlyChanges(!onlyChanges)} /> Only differences
        </label>
        <button
          type="button"
          onClick={() => go({ run: runs[1], compare: runs[0], session: undefined, select: undefined })}
        >
          Swap
        </button>
        <button type="button" title="Close (Esc)" onClick={close}>
          Close
        </button>
      </div>
      {doubts.map((doubt) => (
        <Line key={doubt} as="p" class="finding warn" text={`Cannot tell: ${doubt}.`} />
      ))}
      <table class="sides">
        <thead>
          <tr>
            <th />
            {SIDES.map((side) => (
              <th key={side} class="clip">
                <a href={linkToRun(runs[side])}>
                  <Line text={runs[side]} />
                </a>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {figures.map(([name, ...values]) => (
            <tr key={name} class="figure">
              <td class="muted">{name}</td>
              {values.map((value, side) => (
                <td key={side}>
                  <Line as={values[0] === values[1] ? undefined : 'b'} text={value} />
                </td>
              ))}
            </tr>
          ))}
          {rows.map((row, index) => (
            <Row key={index} row={row} runs={runs} />
          ))}
        </tbody>
      </table>
      {total > rows.length && (
        <button type="button" onClick={() => setLimit(limit * 2)}>
          {formatCount(total - rows.length)} more…
        </button>
      )}
    </div>
  );
}

function Outcome({ comparison: { outcome, changeCount } }: { comparison: Comparison }): JSX.Element {
  if (outcome === 'pass') return <Mark word="success" text="the same calls and tools, and no new finding" badge />;
  if (outcome === 'fail') return <Mark word="warning" text={plural(changeCount, 'difference')} badge />;
  return <Mark word="cannot-tell" text="cannot tell whether they differ" badge />;
}

function Row({ row, runs }: { row: ComparedRow; runs: [string, string] }): JSX.Element {
  const { change, certain, label, calls, differences } = row;
  return (
    <tr class={`is-${change}`}>
      <td>{change === 'same' ? '' : certain ? change : `perhaps ${change}`}</td>
      {SIDES.map((side) => (
        <td key={side}>
          {calls[side] && <CallCell call={calls[side]} run={runs[side]} />}
          {label && change !== (side === 0 ? 'added' : 'dropped') && <Line text={label} />}
          {differences.map(({ path, values }) => (
            <p key={path} class="difference">
              <Line class="bad" text={`≠ ${path} `} />
              <Line as="code" text={values[side]} />
            </p>
          ))}
        </td>
      ))}
    </tr>
  );
}

function CallCell({ call, run }: { call: ComparedCall; run: string }): JSX.Element {
  const { number, tool, status, input, output } = call;
  return (
    <a class="call" href={linkTo({ ...NO_FILTER, run, compare: undefined, view: 'calls', select: `call-${number}` })}>
      <span class="subject">
        <span class="muted">{number}</span>
        <Line as="b" class="clip" text={tool} />
        <Mark word={status} />
      </span>
      <Line as="code" class="muted clip" text={output ? `${input} → ${output}` : input} />
    </a>
  );
}
