import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { Exit } from '../os/exit.js';
import type { ChildPipes } from '../os/pipes.js';
import { hasOwnProc, readProc } from '../os/proc.js';
import type { Watchdog } from '../os/watchdog.js';
import { attempt, codeOf } from '../text/errors.js';
import type * as exactBytes from './exact-bytes.js';
import type { Launch } from './exact-bytes.js';
import type { TapOptions } from './options.js';
import { childInput, type OpenSource, pipeSink, pipeSource, type Sink, streamSource } from './streams.js';
import { loadBundle } from './tap-command.js';

export interface Child {
  /** The process is undefined if the command could not be started. */
  process: ChildProcess | undefined;
  ended: Promise<Exit | StartFailure>;
}

export interface StartFailure {
  /** The exit code that a shell would give. */
  code: 126 | 127;
  program: string;
  reason: string;
}

/** Starts the command so that it cannot outlive us. */
export function startChild(
  [program, ...args]: TapOptions['command'],
  options: SpawnOptions & Pick<Launch, 'env'>,
  watchdog: Watchdog,
): Child {
  let child: ChildProcess | undefined;
  const ended = new Promise<Exit | StartFailure>((resolve) => {
    const failed = (error: unknown): void => resolve(describeFailure(program, error));
    // Some failures, such as ENOTDIR, are thrown rather than emitted.
    try {
      const launch = exactLaunch({ program, args, env: options.env });
      child = spawnerForPlatform()(launch.program, launch.args, { ...options, env: launch.env });
    } catch (error) {
      failed(error);
      return;
    }
    watchdog.watch(child.pid);
    child.on('error', (error: NodeJS.ErrnoException) => error.syscall !== 'kill' && failed(error));
    child.on('exit', (code, signal) => resolve(signal ?? code ?? 1));
  });
  // From here on the pid may be given to another process.
  void ended.then(() => watchdog.watch(undefined));
  return { process: child?.pid === undefined ? undefined : child, ended };
}

/** Node reads a byte that is not UTF-8 as U+FFFD, so a command with such bytes is started in another way. */
function exactLaunch(launch: Launch): Launch {
  if (!hasOwnProc()) return launch;
  const texts = [launch.program, ...launch.args, ...Object.entries(launch.env), readProc('self/environ')];
  if (!texts.join().includes('\ufffd')) return launch;
  return attempt(() => loadBundle<typeof exactBytes>('exact-bytes').withExactBytes(launch)) ?? launch;
}

/** On Windows, cross-spawn resolves PATHEXT and runs `.cmd` files through the shell with their arguments quoted. */
function spawnerForPlatform(): (program: string, args: string[], options: SpawnOptions) => ChildProcess {
  if (process.platform !== 'win32') return spawn;
  return process.getBuiltinModule('node:module').createRequire(import.meta.filename)('cross-spawn');
}

function describeFailure(program: string, error: unknown): StartFailure {
  const code = codeOf(error);
  if (program === '' || code === 'ENOENT' || code === 'ENOTDIR')
    return { code: 127, program, reason: 'command not found' };
  return { code: 126, program, reason: code === 'EACCES' ? 'not executable' : `cannot be started (${code})` };
}

export interface ChildStreams {
  stdin: Sink;
  stdout: OpenSource;
  stderr: OpenSource;
}

/** Our ends of a child's streams: of the pipes that it was given, or else of Node's sockets. Undefined with no child. */
export function childStreams(child: ChildProcess | undefined, pipes: ChildPipes | undefined): ChildStreams | undefined {
  // While we hold the child's ends, its streams cannot end.
  for (const fd of pipes?.theirs ?? []) closeSync(fd);
  if (!child) return undefined;
  if (pipes) {
    const [stdin, stdout, stderr] = pipes.ours;
    return { stdin: pipeSink(stdin), stdout: pipeSource(stdout), stderr: pipeSource(stderr) };
  }
  const { stdin, stdout, stderr } = child;
  if (!stdin || !stdout || !stderr) return undefined;
  return { stdin: childInput(stdin), stdout: streamSource(stdout), stderr: streamSource(stderr) };
}
