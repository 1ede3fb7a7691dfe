import { ANY_LOOPBACK_PORT } from '../os/web/address.js';
import { BackgroundIngest } from '../shim/background-ingest.js';
import { exitWithUsage } from '../shim/failed-start.js';
import { nameFromUrl } from '../shim/names.js';
import type { HttpTapOptions } from '../shim/options.js';
import { say, warnNotRecording } from '../shim/own-lines.js';
import { headFromOptions, Recorder } from '../shim/recorder.js';
import type { TapKind } from '../shim/tap.js';
import { maskUrl } from '../store/masking/command-lines.js';
import { parseListen, parseUpstream } from './http/addresses.js';
import type { Listener, ListenerOptions } from './http/listener.js';

interface ProxyKind extends Pick<TapKind, 'protocol' | 'destination'> {
  startListener(options: ListenerOptions): Promise<Listener>;
}

/** The whole life of a tap with `--url` and no `--stdio`. */
export async function runHttpTap(proxy: ProxyKind, options: HttpTapOptions): Promise<never> {
  const toldToStop = new Promise((resolve) => {
    // A program that started us with a channel has gone, or is done with us, when that closes.
    for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, resolve);
  });
  const { listener, ingest } = await start(proxy, options).catch((error) =>
    exitWithUsage(proxy.protocol, proxy.destination, error),
  );
  if (process.connected !== false) await toldToStop;
  listener.close({ from: 'server', event: 'failure', line: 'the tap was stopped' });
  await ingest.finish();
  process.exit(0);
}

async function start(
  proxy: ProxyKind,
  options: HttpTapOptions,
): Promise<{ listener: Listener; ingest: BackgroundIngest }> {
  const { protocol } = proxy;
  const url = parseUpstream(options.url, protocol);
  const listen = options.listen === undefined ? ANY_LOOPBACK_PORT : parseListen(options.listen);
  const destination = proxy.destination(options);
  const head = headFromOptions(protocol, options, destination, () => nameFromUrl(url));
  const ingest = new BackgroundIngest(protocol, destination.db, head.run);
  const openRecorder = httpRecorders(ingest, url, head, (error) => warnNotRecording(protocol, ingest.db, error));
  const listener = await proxy.startListener({ protocol, url, listen, mask: options.mask, openRecorder });
  const origin = /^ws/i.test(options.url) ? listener.origin.replace('http', 'ws') : listener.origin;
  say(protocol, `listening on ${origin}${url.pathname}`);
  return { listener, ingest };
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
    recorder.noteCredentials({ words: [url.href], table: Object.entries(process.env) as [string, string][] });
    return recorder;
  };
}
