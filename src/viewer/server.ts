import { type Access, type PageServer, type PageServerOptions, servePage } from '../os/web/page-server.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import type { Questions } from './api.js';
import { LiveRuns } from './live/live-runs.js';
import type { ViewedRun } from './run/viewed-run.js';

/** Serves the viewer for a database, which need not exist yet. */
export async function serveViewer(db: string, access?: Access): Promise<PageServer> {
  const runs = new LiveRuns(db);
  const open = ({ run }: { run: string }): ViewedRun => {
    const viewed = runs.open(run);
    if (!viewed) throw new TapsError('NO_RUN', `There is no run ${excerpt(run)}.`);
    return viewed;
  };
  const questions: Questions = {
    runs: (query) => runs.list(query),
    overview: ({ run }) => runs.open(run)?.overview() ?? null,
    rows: (query) => open(query).rows(query),
    locate: (query) => open(query).locate(query),
    lanes: (query) => open(query).lanes(query),
    detail: (query) => open(query).detail(query),
  };
  try {
    const server = await servePage({
      page: 'viewer',
      ...access,
      // Only our own page has the token, so a query has the type that it says.
      routes: questions as unknown as PageServerOptions['routes'],
      onListener: (send) => runs.listen(() => send('changed')),
    });
    return { ...server, close: () => server.close().finally(() => runs.close()) };
  } catch (error) {
    runs.close();
    throw error;
  }
}
