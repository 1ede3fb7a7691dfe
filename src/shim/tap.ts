import { write } from 'node:fs';
import { type Exit, exitAs } from '../os/exit.js';
import { extraDescriptors } from '../os/proc.js';
import { delay } from '../os/sleep.js';
import { Watchdog } from '../os/watchdog.js';
import type { Protocol } from '../protocol/frame.js';
import type { StreamNumber } from '../store/journal-format.js';
import { maskCommand } from '../store/masking/command-lines.js';
import { attempt } from '../text/errors.js';
import { BackgroundIngest } from './background-ingest.js';
import { type Child, childStreams, startChild } from './child.js';
import { childEnvironment } from './child-environment.js';
import { sharpenClock, startWithRoughClock } from './clock.js';
import type * as failedStart from './failed-start.js';
import type { Destination } from './lineage.js';
import { nameFromCommand } from './names.js';
import { type AnyTapOptions, parseOptions, type RecordingOptions, type TapOptions } from './options.js';
import { OwnCredentials } from './own-credentials.js';
import { ownLine, warnNotRecording } from './own-lines.js';
import { headFromOptions, Recorder } from './recorder.js';
import { type Direction, Relay } from './relay.js';
import { startWithSignals } from './signals.js';
import { isTerminal, ownErrors, ownInput, ownOutput, type Sink } from './streams.js';
import { loadBundle } from './tap-command.js';

/** What a tap has set up before it starts its child. */
export interface Setup {
  options: TapOptions;
  db: string;
  run: string;
  maskedCommand: string[];
  recorder: Recorder;
  ingest: BackgroundIngest;
}

/** All that is particular to a protocol. */
export interface TapKind {
  protocol: Protocol;
  destination(options: RecordingOptions): Destination;
  /** Variables to add to the child's environment. */
  environment?(setup: Setup): NodeJS.ProcessEnv;
  /** Takes the place of plain recording for the client's bytes. */
  clientDirection?(setup: Setup): Direction | undefined;
  /** Returns what sees each chunk of the client and the child before it is forwarded. The buffer is reused afterwards. */
  listener?(setup: Setup): ((from: 'client' | 'child', bytes: Buffer) => void) | undefined;
  /** Finishes whatever else was recorded for the child. */
  childEnded?(): Promise<void>;
}

/** Once its child has ended, a tap that was told to stop waits this long for a reader that takes nothing. */
const DELIVERY_GRACE_MS = 2000;
/** What the first bytes do not need is done this much later, while the child is mostly still starting. */
const REST_OF_START_MS = 4;

/** The whole life of a tap that runs a command. */
export async function runTap(kind: TapKind, options: TapOptions): Promise<never> {
  exitAs(await (isTerminal(0) ? handOverTerminal(kind, options) : relayAndRecord(kind, options)));
}

/** ACP's terminal sign-in runs the configured command, tap included. It must work as ever, and must not be recorded. */
async function handOverTerminal(kind: TapKind, options: TapOptions): Promise<Exit> {
  const stdio = [0, 1, 2, ...extraDescriptors()];
  const watchdog = new Watchdog();
  const child = startWithSignals(() => startChild(options.command, { env: childEnvironment(), stdio }, watchdog));
  child.watchGroup();
  const exit = await exitOf(child, kind.protocol, undefined);
  await watchdog.dismiss();
  return exit;
}

async function relayAndRecord(kind: TapKind, options: TapOptions): Promise<Exit> {
  const extra = extraDescriptors();
  startWithRoughClock();
  const setup = startRecording(kind, options);
  const recorder = setup?.recorder;
  const watchdog = setup?.ingest.watchdog ?? new Watchdog({ lendsPipes: true });
  const inherited = childEnvironment();
  const env = { ...inherited, ...(setup && kind.environment?.(setup)) };
  const pipes = watchdog.borrowPipes();
  const stdio = [...(pipes?.theirs ?? (['pipe', 'pipe', 'pipe'] as const)), ...extra];
  const child = startWithSignals(() => startChild(options.command, { env, stdio, windowsHide: true }, watchdog));
  const streams = childStreams(child.process, pipes);
  const credentials = setup && new OwnCredentials(setup.recorder, options.command, setup.maskedCommand, inherited);

  const plain = (stream: StreamNumber): Direction => ({
    chunk(bytes) {
      if (stream !== 0) child.beforeOutput();
      credentials?.beforeRecording(bytes);
      recorder?.chunk(stream, bytes);
      return bytes;
    },
    end: () => void recorder?.endOfStream(stream),
  });
  const fromClient = (setup && kind.clientDirection?.(setup)) ?? plain(0);
  const listener = setup && kind.listener?.(setup);
  const heard = (from: 'client' | 'child', direction: Direction): Direction => ({
    chunk(bytes) {
      listener?.(from, bytes);
      return direction.chunk(bytes);
    },
    end: () => direction.end(),
  });
  const input = streams && new Relay(ownInput(), heard('client', fromClient), streams.stdin);
  const output = streams && new Relay(streams.stdout, heard('child', plain(1)), ownOutput());
  const errors = streams && new Relay(streams.stderr, plain(2), errorsWithRoomToWarn(setup));
  setTimeout(() => {
    child.watchGroup();
    sharpenClock();
  }, REST_OF_START_MS).unref();

  const exit = await exitOf(child, kind.protocol, setup);
  input?.close();
  const outputs = [output, errors].filter((relay) => relay instanceof Relay);
  const abandonedFor = await Promise.race([
    Promise.all(outputs.map((relay) => relay.drain())).then(() => undefined),
    child.toldToStop.then((signal) => stalled(outputs).then(() => signal)),
  ]);
  await kind.childEnded?.();
  recorder?.end(exit);
  await (setup ? setup.ingest.finish() : watchdog.dismiss());
  // A write that is stuck would hold up an exit with a code, but not a death by signal.
  return typeof exit === 'number' ? (abandonedFor ?? exit) : exit;
}

/** The child may end its stderr before we know whether we have to warn of an unmasked journal. */
function errorsWithRoomToWarn(setup: Setup | undefined): Sink {
  const sink = ownErrors();
  return setup ? { ...sink, end: () => void setup.ingest.doneWarning().then(sink.end) } : sink;
}

async function stalled(relays: Relay[]): Promise<void> {
  const progress = (): number => relays.reduce((sum, relay) => sum + relay.bytesRead, 0);
  for (let seen = -1; seen < progress(); ) {
    seen = progress();
    await delay(DELIVERY_GRACE_MS);
  }
}

async function exitOf(child: Child, protocol: Protocol, setup: Setup | undefined): Promise<Exit> {
  const ended = await child.ended;
  if (typeof ended !== 'object') return ended;
  const lineFor = (program = ''): string => ownLine(protocol, `${program}: ${ended.reason}`);
  // A whole command line in the program's place is a common mistake, and may hold a credential.
  setup?.recorder.chunk(2, Buffer.from(lineFor(setup.options.mask ? maskCommand([ended.program])[0] : ended.program)));
  await new Promise((resolve) => write(2, lineFor(ended.program), resolve));
  return ended.code;
}

function startRecording({ protocol, destination }: TapKind, options: TapOptions): Setup | undefined {
  try {
    const place = destination(options);
    const masked = maskCommand(options.command);
    const head = {
      ...headFromOptions(protocol, options, place, () => nameFromCommand(masked)),
      command: options.mask ? masked : options.command,
      // The folder may have been deleted.
      cwd: attempt(() => process.cwd()) ?? null,
    };
    const [db, run] = [place.db, head.run];
    const ingest = new BackgroundIngest(protocol, db, run, { lendsPipes: true });
    const recorder = new Recorder(ingest, head, (error) => warnNotRecording(protocol, db, error));
    return { options, db, run, maskedCommand: masked, recorder, ingest };
  } catch (error) {
    warnNotRecording(protocol, undefined, error);
    return undefined;
  }
}

/** Exits after the help or the version. Undefined after a mistake, with the exit under way. */
export function readOptions({ protocol, destination }: TapKind): AnyTapOptions | undefined {
  try {
    const options = parseOptions(protocol, process.argv.slice(2));
    if (typeof options === 'object') return options;
    return loadBundle<typeof failedStart>('failed-start').exitWithAnswer(protocol, options);
  } catch (error) {
    void loadBundle<typeof failedStart>('failed-start').exitWithUsage(protocol, destination, error);
    return undefined;
  }
}
