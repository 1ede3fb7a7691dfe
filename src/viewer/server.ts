import { type Access, type PageServer, type PageServerOptions, servePage } from '../os/web/page-server.js';
import { LiveRuns } from './live/live-runs.js';

/** Serves the viewer for a database, which need not exist yet. */
export async function serveViewer(db: string, access?: Access): Promise<PageServer> {
  const runs = new LiveRuns(db);
  try {
    const server = await servePage({
      page: 'viewer',
      ...access,
      // Only our own page has the token, so a query has the type that it says.
      routes: runs.questions() as unknown as PageServerOptions['routes'],
      onListener: (send) => runs.listen(() => send('changed')),
    });
    return { ...server, close: () => server.close().finally(() => runs.close()) };
  } catch (error) {
    runs.close();
    throw error;
  }
}
