// The paths that a shell may take through a line, as a graph without cycles. The line's exit code rules some of them
// out. A command ran for certain if it lies on every path that is left.

/** The shell's settings that change its path, as bits. */
export const ERREXIT = 1;
export const PIPEFAIL = 2;
export const NOUNSET = 4;
/** A trap is set that can replace the shell's exit code. */
export const TRAPPED = 8;

export interface Settings {
  mayBeOn: number;
  areOn: number;
}

export const DEFAULT_SETTINGS: Settings = { mayBeOn: 0, areOn: 0 };
export const UNKNOWN_SETTINGS: Settings = { mayBeOn: ERREXIT | PIPEFAIL | NOUNSET | TRAPPED, areOn: 0 };

export interface Point extends Settings {
  /** Greater than that of every point that leads here. */
  order: number;
  previous: Point[];
  /** A path goes through this point only if it later goes through one of these. */
  requires?: Flow;
}

/** Where the shell may be, by the latest exit code. A missing point means that this cannot happen. */
export interface Flow {
  ok?: Point;
  /** The code is not zero, and is the one that the whole line exited with. */
  failedAsLine?: Point;
  failedOtherwise?: Point;
}

let pointCount = 0;

export const pointsOf = (flow: Flow): Point[] =>
  [flow.ok, flow.failedAsLine, flow.failedOtherwise].filter((point) => point !== undefined);

export const firstPoint = (): Point => ({ order: pointCount++, previous: [], ...DEFAULT_SETTINGS });

function pointAfter(points: (Point | undefined)[], settings?: Settings): Point | undefined {
  const previous = points.filter((point) => point !== undefined);
  if (previous.length === 0) return undefined;
  const mayBeOn = settings?.mayBeOn ?? previous.reduce((bits, point) => bits | point.mayBeOn, 0);
  const areOn = settings?.areOn ?? previous.reduce((bits, point) => bits & point.areOn, ~0);
  return { order: pointCount++, previous, mayBeOn, areOn };
}

/** A new point that follows the flows, whatever their exit code. */
export function after(flow: Flow, other: Flow = {}): Point | undefined {
  return pointAfter([...pointsOf(flow), ...pointsOf(other)]);
}

/** Merges flows of which any one may have been taken. Each keeps its exit code. */
export function either(flows: Flow[], settings?: Settings): Flow {
  const merge = (key: keyof Flow): Point | undefined => {
    const points = flows.map((flow) => flow[key]);
    return pointAfter(points, settings);
  };
  return { ok: merge('ok'), failedAsLine: merge('failedAsLine'), failedOtherwise: merge('failedOtherwise') };
}

/** What follows the flows with an exit code of its own. */
export function anyExitCode(flow: Flow, other?: Flow): Flow {
  const start = [after(flow, other)];
  return { ok: pointAfter(start), failedAsLine: pointAfter(start), failedOtherwise: pointAfter(start) };
}

export const successOf = ({ ok }: Flow): Flow => ({ ok });
export const failureOf = (flow: Flow): Flow => ({ ...flow, ok: undefined });
/** Keeps success apart from failure, but forgets which code a failure had. */
export const withAnyFailure = (flow: Flow): Flow => ({ ...anyExitCode(failureOf(flow)), ok: flow.ok });

/** The points that lie on some path to `end`, and those that lie on all of them. */
export function pathsTo(end: Point | undefined): { onSome: Set<Point>; onAll: Set<Point> } {
  const points = new Set(end && [end]);
  for (const point of points) for (const previous of point.previous) points.add(previous);
  const onSome = new Set(end && [end]);
  const onAll = new Set<Point>();
  // Going backwards, a point is on all paths if no step that we have seen jumps over it.
  let earliest = Number.POSITIVE_INFINITY;
  for (const point of [...points].sort((a, b) => b.order - a.order)) {
    if (!onSome.has(point)) continue;
    if (point.order <= earliest) onAll.add(point);
    for (const previous of point.previous) {
      if (previous.requires && !pointsOf(previous.requires).some((later) => onSome.has(later))) continue;
      onSome.add(previous);
      earliest = Math.min(earliest, previous.order);
    }
  }
  return { onSome, onAll };
}
