import { ANY_LOOPBACK_PORT } from '../os/web/address.js';
import { BackgroundIngest } from '../shim/background-ingest.js';
import { exitWithUsage } from '../shim/failed-start.js';
import { inheritedDestination } from '../shim/lineage.js';
import { nameFromUrl } from '../shim/names.js';
import type { HttpTapOptions } from '../shim/options.js';
import { say, warnNotRecording } from '../shim/own-lines.js';
import { headFromOptions, Recorder } from '../shim/recorder.js';
import { loadBundle } from '../shim/tap-command.js';
import { maskUrl } from '../store/masking/command-lines.js';
import { parseListen, parseUpstream } from './http/addresses.js';
import type { Listener, ListenerOptions } from './http/listener.js';

/** The whole life of `mcp-tap --url`. */
export async function runHttpTap(options: HttpTapOptions): Promise<never> {
  const toldToStop = new Promise((resolve) => {
    // A program that started us with a channel has gone, or is done with us, when that closes.
    for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, resolve);
  });
  const { listener, ingest } = await start(options).catch((error) => exitWithUsage('mcp', inheritedDestination, error));
  if (process.connected !== false) await toldToStop;
  listener.close({ from: 'server', event: 'failure', line: 'the tap was stopped' });
  await ingest.finish();
  process.exit(0);
}

async function start(options: HttpTapOptions): Promise<{ listener: Listener; ingest: BackgroundIngest }> {
  const url = parseUpstream(options.url);
  const listen = options.listen === undefined ? ANY_LOOPBACK_PORT : parseListen(options.listen);
  const destination = inheritedDestination(options);
  const head = headFromOptions('mcp', options, destination, () => nameFromUrl(url));
  const ingest = new BackgroundIngest('mcp', destination.db, head.run);
  const openRecorder = httpRecorders(ingest, url, head, (error) => warnNotRecording('mcp', ingest.db, error));
  const listener = await loadListener({ url, listen, mask: options.mask, openRecorder });
  say('mcp', `listening on ${listener.origin}${url.pathname}`);
  return { listener, ingest };
}

export function loadListener(options: ListenerOptions): Promise<Listener> {
  return loadBundle<typeof import('./http/listener.js')>('http-tap').startListener(options);
}

/** Opens the recorders of one HTTP server's connections. They share a worker, and a failure is reported once. */
export function httpRecorders(
  ingest: BackgroundIngest,
  url: URL,
  naming: ReturnType<typeof headFromOptions>,
  onFailure: (error: unknown) => void,
): () => Recorder {
  const head = { ...naming, command: null, cwd: null, url: naming.mask ? maskUrl(url.href) : url.href };
  let reported = false;
  return () => {
    const recorder = new Recorder(ingest, head, (error) => {
      if (!reported) onFailure(error);
      reported = true;
    });
    recorder.noteCredentials({ words: [url.href] });
    return recorder;
  };
}
