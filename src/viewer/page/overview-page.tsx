import type { JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import type { Overview, WorkFigures } from '../../query/across/results.js';
import { describeCost } from '../../query/describe-entry.js';
import { formatDuration, plural, printable } from '../../text/text.js';
import { formatCount } from './marks.js';
import { currentPlace, linkTo, runsFilterOf } from './place.js';
import { useAnswer } from './source.js';

const DAY_MS = 86_400_000;
const [MIN_DAYS, MAX_DAYS] = [14, 90];
const MAX_ROWS = 20;

/** Calls, errors and cost by day, of the runs that pass the filters of the list. */
export function OverviewPage({ unread }: { unread: number }): JSX.Element {
  const { answer, error } = useAnswer('figures', { filter: runsFilterOf(currentPlace()) });
  if (answer === undefined) return <Line as="p" class="empty" text={error ?? ''} />;
  if (!answer || answer.days.length === 0)
    return <p class="empty">{unread > 0 ? 'Reading the runs.' : 'No listed run has a turn or a call.'}</p>;
  const { total, days, agents, tools } = answer;
  const totals = [
    plural(total.runs, 'run'),
    plural(total.turns, 'turn'),
    tokensOf(total) && `${tokensOf(total)} tokens`,
  ];
  const duration = (ms: number | null): string => (ms === null ? '' : formatDuration(ms));
  return (
    <div class="sheet">
      <p class="muted">
        {totals.filter(Boolean).join(' · ')}
        {unread > 0 && ` · ${formatCount(unread)} more runs are still being read`}
      </p>
      <Chart title="Calls" days={days} amountOf={({ calls }) => calls} format={formatCount} />
      <Chart title="Failed calls" days={days} amountOf={({ errors }) => errors} format={formatCount} onlyFailed />
      {total.costs.map(({ currency }) => (
        <Chart
          key={currency}
          title="Cost"
          days={days}
          amountOf={({ costs }) => costs.find((cost) => cost.currency === currency)?.amount ?? 0}
          format={(amount) => describeCost({ amount, currency })}
        />
      ))}
      {total.costs.length === 0 && <p class="muted">No agent reported a cost.</p>}
      <Figures
        headings={['Agent', 'Turns', 'Calls', 'Failed', 'Tokens', 'Cost']}
        rows={agents.map((one) => ({
          name: one.agent ?? 'no agent',
          link: one.agent === null ? undefined : linkTo({ agent: one.agent }),
          cells: [
            ...[one.turns, one.calls, one.errors].map(formatCount),
            tokensOf(one),
            one.costs.map(describeCost).join(', '),
          ],
        }))}
      />
      <Figures
        headings={['Tool', 'Calls', 'Failed', 'P50', 'P95', 'Max']}
        rows={tools.map((one) => ({
          name: one.server === null ? one.tool : `${one.tool} on ${one.server}`,
          link: linkTo({ 'with-tool': one.tool }),
          cells: [...[one.count, one.errors].map(formatCount), ...[one.p50Ms, one.p95Ms, one.maxMs].map(duration)],
        }))}
      />
    </div>
  );
}

/** A count that may be too low or too high says so. */
function tokensOf({ tokens }: WorkFigures): string {
  return tokens ? `${tokens.mayBePartial || tokens.mayBeCumulative ? 'about ' : ''}${formatCount(tokens.total)}` : '';
}

interface ChartProps {
  title: string;
  days: Overview['days'];
  amountOf(day: WorkFigures): number;
  format(amount: number): string;
  /** A bar then leads to the runs of its day that have a failed call. */
  onlyFailed?: boolean;
}

/** One bar for each day up to the last that has anything, which leads to the runs of that day. */
function Chart({ title, days, amountOf, format, onlyFailed }: ChartProps): JSX.Element {
  const amounts = new Map(days.map((day) => [day.day, amountOf(day)]));
  const [first, last] = [days[0], days.at(-1)].map((day) => Date.parse(day?.day ?? '') || 0) as [number, number];
  const length = Math.max(MIN_DAYS, Math.min(MAX_DAYS, (last - first) / DAY_MS + 1));
  const shown = Array.from({ length }, (_, index) =>
    new Date(last - (length - 1 - index) * DAY_MS).toJSON().slice(0, 10),
  );
  const values = shown.map((day) => amounts.get(day) ?? 0);
  const highest = Math.max(...values);
  return (
    <figure class={`chart${onlyFailed ? ' failed' : ''}`} aria-label={title}>
      <figcaption>
        <b>{title}</b> <Line text={format(values.reduce((sum, value) => sum + value, 0))} />
        <Line class="muted end" text={`highest day: ${format(highest)}`} />
      </figcaption>
      <div class="bars">
        {shown.map((day, index) => {
          const value = values[index] ?? 0;
          const label = printable(`${day}: ${format(value)}`);
          const link = linkTo({ when: day, ...(onlyFailed && { 'with-status': 'error' }) });
          if (value <= 0) return <span key={day} title={label} />;
          return (
            <a key={day} href={link} title={label} aria-label={label}>
              <span style={{ height: `${(value / highest) * 100}%` }} />
            </a>
          );
        })}
      </div>
      <small class="muted">
        <span>{shown[0]}</span>
        <span>{shown.at(-1)}</span>
      </small>
    </figure>
  );
}

type FiguresProps = { headings: string[]; rows: { name: string; link: string | undefined; cells: string[] }[] };

function Figures({ headings, rows }: FiguresProps): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <table class="figures">
      {rows.length > MAX_ROWS && (
        <caption class="muted">
          The {MAX_ROWS} with the most calls, of {formatCount(rows.length)}
        </caption>
      )}
      <thead>
        <tr>
          {headings.map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.slice(0, MAX_ROWS).map(({ name, link, cells }, index) => (
          <tr key={index}>
            <td class="clip">
              <a href={link}>
                <Line text={name} />
              </a>
            </td>
            {cells.map((cell, column) => (
              <td key={column}>
                <Line text={cell} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
