import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { codeOf } from '../model/errors.js';
import type { Exit } from './exit.js';
import { childInput } from './sinks.js';

export interface Child {
  /** Undefined if the command could not be started. */
  process: ChildProcess | undefined;
  ended: Promise<Exit | StartFailure>;
}

export interface StartFailure {
  /** As a shell would give it. */
  code: 126 | 127;
  program: string;
  reason: string;
}

/** Starts the command so that it cannot outlive us. */
export function startChild([program, ...args]: [string, ...string[]], options: SpawnOptions): Child {
  const watchdog = startWatchdog();
  let child: ChildProcess | undefined;
  const ended = new Promise<Exit | StartFailure>((resolve) => {
    const failed = (error: unknown): void => resolve(describeFailure(program, error));
    // Some failures, such as ENOTDIR, are thrown rather than emitted.
    try {
      child = tellingPid(
        () => spawnerForPlatform()(program, args, options),
        (pid) => watchdog?.watch(pid),
      );
    } catch (error) {
      failed(error);
      return;
    }
    child.on('error', (error: NodeJS.ErrnoException) => error.syscall !== 'kill' && failed(error));
    child.on('exit', (code, signal) => resolve(signal ?? code ?? 1));
  });
  // From here on the pid may be given to another process.
  void ended.then(() => watchdog?.dismiss());
  return { process: child?.pid === undefined ? undefined : child, ended };
}

/**
 * `spawn` goes on for milliseconds after the child has started, and a tap that is killed in that time would leave it
 * behind. So the pid is told as soon as Node assigns it, or else when `spawn` returns.
 */
function tellingPid(start: () => ChildProcess, tell: (pid: number) => void): ChildProcess {
  let told = false;
  const tellOnce = (pid: number | undefined): void => {
    if (told || !pid) return;
    told = true;
    tell(pid);
  };
  const intercept = (message: unknown): void => {
    const { process: child } = message as { process: ChildProcess };
    Object.defineProperty(child, 'pid', {
      configurable: true,
      set(value: number | undefined) {
        tellOnce(value);
        Object.defineProperty(child, 'pid', { value, writable: true, enumerable: true });
      },
    });
  };
  subscribe('child_process', intercept);
  try {
    const child = start();
    tellOnce(child.pid);
    return child;
  } finally {
    unsubscribe('child_process', intercept);
  }
}

/** On Windows, cross-spawn resolves PATHEXT and runs `.cmd` files through the shell with their arguments quoted. */
function spawnerForPlatform(): (program: string, args: string[], options: SpawnOptions) => ChildProcess {
  if (process.platform !== 'win32') return spawn;
  return process.getBuiltinModule('node:module').createRequire(import.meta.filename)('cross-spawn');
}

/**
 * Nothing tells a child that its parent was killed, so a shell waits on a pipe from us and kills the child when the
 * pipe closes. It has its own session, to outlive a signal to our group. On Windows, Node's job object does this.
 */
function startWatchdog(): { watch(pid: number): void; dismiss(): void } | undefined {
  if (process.platform === 'win32') return undefined;
  try {
    const watchdog = spawn('/bin/sh', ['-c', 'read child && { read rest; kill -9 "$child"; }'], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      cwd: '/',
      env: {},
    });
    watchdog.on('error', () => {});
    if (watchdog.pid === undefined) return undefined;
    const input = childInput(watchdog.stdin);
    // The shell skips this space. Writing it now compiles the code that must be quick once the child runs.
    input.write(Buffer.from(' '), () => {});
    return {
      watch: (pid) => input.write(Buffer.from(`${pid}\n`), () => {}),
      dismiss: () => watchdog.kill('SIGKILL'),
    };
  } catch {
    return undefined;
  }
}

function describeFailure(program: string, error: unknown): StartFailure {
  const code = codeOf(error);
  if (program === '' || code === 'ENOENT' || code === 'ENOTDIR')
    return { code: 127, program, reason: 'command not found' };
  return { code: 126, program, reason: code === 'EACCES' ? 'not executable' : `cannot be started (${code})` };
}
