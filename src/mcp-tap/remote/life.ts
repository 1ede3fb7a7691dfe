import { type Exit, exitAs } from '../../os/exit.js';
import { within } from '../../os/waits.js';
import type { Protocol } from '../../protocol/frame.js';
import { BackgroundIngest } from '../../shim/background-ingest.js';
import { exitWithUsage } from '../../shim/failed-start.js';
import type { Destination } from '../../shim/lineage.js';
import { nameFromUrl } from '../../shim/names.js';
import type { RecordingOptions, RemoteTapOptions } from '../../shim/options.js';
import { warnNotRecording } from '../../shim/own-lines.js';
import { headFromOptions, type Recorder } from '../../shim/recorder.js';
import { httpRecorders } from '../http-tap.js';
import { Host, type Outgoing } from './host.js';
import { Secrets } from './secrets.js';
import type { Settings } from './settings.js';
import { readSettings } from './settings.js';

/** The side of the tap that speaks to the URL. */
export interface Link {
  /** Resolves once the message is sent and needs no more waiting for. It never rejects. */
  send(message: Outgoing): Promise<unknown>;
  /** Resolves, with the reason, if the peer is gone for good. */
  lost?: Promise<string>;
  close(): Promise<unknown>;
}

export interface RemoteTap {
  protocol: Protocol;
  options: RemoteTapOptions;
  destination(options: RecordingOptions): Destination;
  connect(host: Host, settings: Settings, secrets: Secrets): Link;
}

/** A script that pipes requests in still wants their answers. A host that has died must not leave us behind for long. */
const ANSWERS_AFTER_INPUT_MS = 10_000;
/** The official clients send SIGKILL one or two seconds after SIGTERM. */
const GOODBYE_MS = 700;

/** The whole life of a tap with `--stdio`. */
export async function carryAndRecord(tap: RemoteTap): Promise<never> {
  let settings: Settings;
  try {
    settings = readSettings(tap.protocol, tap.options);
  } catch (error) {
    return exitWithUsage(tap.protocol, tap.destination, error);
  }
  const toldToStop = new Promise<Exit>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => resolve(signal));
    process.stdout.on('error', () => resolve(0));
  });
  const { recorder, ingest } = startRecording(tap, settings);
  const secrets = new Secrets(settings, tap.options.mask, recorder);
  const host = new Host(tap.protocol, recorder, secrets);
  const link = tap.connect(host, settings, secrets);

  const ended = Promise.race([carryInput(host, link), link.lost ?? new Promise<never>(() => {})]).then(
    async (lostBy) => {
      if (lostBy !== undefined) host.failAll(lostBy);
      await host.written;
      return lostBy === undefined ? 0 : 1;
    },
  );
  const exit = await Promise.race([toldToStop, ended]);
  await within(GOODBYE_MS, link.close());
  recorder?.end(exit);
  await ingest?.finish();
  exitAs(exit);
}

async function carryInput(host: Host, link: Link): Promise<undefined> {
  const underWay = new Set<Promise<unknown>>();
  try {
    for await (const message of host.lines()) {
      const sent: Promise<unknown> = link.send(message).finally(() => underWay.delete(sent));
      underWay.add(sent);
    }
  } catch {
    // Input that breaks off has ended like any other.
  }
  await within(ANSWERS_AFTER_INPUT_MS, Promise.all(underWay));
  return undefined;
}

function startRecording(tap: RemoteTap, settings: Settings): { recorder?: Recorder; ingest?: BackgroundIngest } {
  const { protocol, options } = tap;
  try {
    const place = tap.destination(options);
    const head = headFromOptions(protocol, options, place, () => nameFromUrl(settings.url));
    const ingest = new BackgroundIngest(protocol, place.db, head.run);
    // An address that was kept off the command line may have its secret anywhere after the host.
    const url = options.url === undefined ? new URL(settings.url.origin) : settings.url;
    const recorder = httpRecorders(ingest, url, head, (error) => warnNotRecording(protocol, place.db, error))();
    return { recorder, ingest };
  } catch (error) {
    warnNotRecording(protocol, undefined, error);
    return {};
  }
}
