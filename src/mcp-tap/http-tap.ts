import { ANY_LOOPBACK_PORT } from '../os/web/address.js';
import { BackgroundIngest } from '../shim/background-ingest.js';
import { exitWithUsage } from '../shim/failed-start.js';
import { inheritedDestination } from '../shim/lineage.js';
import { nameFromUrl, newRunName } from '../shim/names.js';
import type { HttpTapOptions } from '../shim/options.js';
import { say, warnNotRecording } from '../shim/own-lines.js';
import { parseListen, parseUpstream } from './http/addresses.js';
import { httpRecorders } from './http-recorders.js';
import { loadListener } from './load-listener.js';

/** The whole life of `mcp-tap --url`. */
export async function runHttpTap(options: HttpTapOptions): Promise<never> {
  const toldToStop = new Promise((resolve) => {
    // A program that started us with a channel has gone, or is done with us, when that closes.
    for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, resolve);
  });
  const { close, ingest } = await start(options).catch((error: unknown) =>
    exitWithUsage('mcp', inheritedDestination, error),
  );
  if (process.connected !== false) await toldToStop;
  close();
  await ingest.finish();
  process.exit(0);
}

async function start(options: HttpTapOptions): Promise<{ close(): void; ingest: BackgroundIngest }> {
  const url = parseUpstream(options.url);
  const listen = options.listen === undefined ? ANY_LOOPBACK_PORT : parseListen(options.listen);
  const { db, parent, run: givenRun } = inheritedDestination(options);
  const name = options.name ?? nameFromUrl(url);
  const run = givenRun ?? newRunName(name);
  const { mask } = options;
  const ingest = new BackgroundIngest('mcp', db, run);
  const naming = { run, name, nameGuessed: options.name === undefined, parent, mask };
  const openRecorder = httpRecorders(ingest, url, naming, (error) => warnNotRecording('mcp', db, error));
  const listener = await loadListener({ url, listen, mask, openRecorder });
  say('mcp', `listening on ${listener.origin}${url.pathname}`);
  return { ingest, close: () => listener.close({ from: 'server', event: 'failure', line: 'the tap was stopped' }) };
}
