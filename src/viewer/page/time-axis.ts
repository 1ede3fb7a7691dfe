import type { Span } from '../api.js';

export interface Axis {
  /** Where a time lies on the axis, from 0 to 100. */
  percentOf(time: number): number;
  /** Where a long wait is drawn short. */
  breaks: { at: number; ms: number }[];
  /** The start of each stretch that is to scale, and its end. */
  stretches: [start: number, end: number][];
}

const SHORTEST_BREAK_MS = 2000;
const BREAK_SHARE = 0.05;

/** An axis that is linear, except that a long time in which nothing starts or ends is cut out. */
export function axisOf(spans: Span[]): Axis {
  const times = [...new Set(spans.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const steps = times.slice(1).map((time, index) => time - (times[index] ?? time));
  // A wait is long if it outlasts the shorter four fifths of all steps together.
  const usual = steps.toSorted((a, b) => a - b).slice(0, Math.ceil(steps.length * 0.8));
  const longest = Math.max(SHORTEST_BREAK_MS, sum(usual));
  const toScale = Math.max(1, sum(steps.filter((step) => step <= longest)));
  const widths = steps.map((step) => (step > longest ? toScale * BREAK_SHARE : step));
  const whole = sum(widths) || 1;

  const percents = new Map<number, number>();
  const axis: Axis = { percentOf: (time) => percents.get(time) ?? 0, breaks: [], stretches: [] };
  let position = 0;
  times.forEach((time, index) => {
    const [step = 0, width = 0] = [steps[index - 1], widths[index - 1]];
    position += width;
    percents.set(time, (position / whole) * 100);
    const stretch = axis.stretches.at(-1);
    if (step > longest) axis.breaks.push({ at: ((position - width / 2) / whole) * 100, ms: step });
    if (stretch && step <= longest) stretch[1] = time;
    else axis.stretches.push([time, time]);
  });
  return axis;
}

/** Round times since the start of the axis, about `gap` percent apart. */
export function ticksOf({ stretches, percentOf }: Axis, gap: number): { at: number; ms: number }[] {
  const origin = stretches[0]?.[0] ?? 0;
  return stretches.flatMap(([start, end]) => {
    const percentPerMs = (percentOf(end) - percentOf(start)) / (end - start);
    if (!(percentPerMs > 0)) return [];
    const least = gap / percentPerMs;
    const unit = 10 ** Math.floor(Math.log10(least));
    const step = unit * ([1, 2, 5].find((factor) => unit * factor >= least) ?? 10);
    const first = Math.ceil((start - origin) / step) * step;
    const count = Math.max(0, Math.floor((end - origin - first) / step) + 1);
    return Array.from({ length: count }, (_, index) => first + index * step)
      .map((ms) => ({ ms, at: percentOf(start) + (origin + ms - start) * percentPerMs }))
      .filter(({ at }) => at < percentOf(end) - gap / 2);
  });
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
