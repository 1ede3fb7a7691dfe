import { once } from 'node:events';
import { type CreateTerminalRequest, RequestError, type TerminalOutputResponse } from '@agentclientprotocol/sdk';
import { statOf } from '../os/paths.js';
import { type Ending, Supervised } from '../os/supervised.js';
import { within } from '../os/waits.js';
import { messageOf } from '../text/errors.js';
import { confine } from './workspace.js';

const DEFAULT_LIMIT = 1024 * 1024;
/** A command's own children may hold its pipes open long after it has ended. */
const LAST_OUTPUT_MS = 250;

/** One command that the agent asked for. */
class Terminal {
  readonly ended: Promise<Ending>;
  readonly #process: Supervised;
  #ending: Ending | undefined;
  #kept = Buffer.alloc(0);
  #truncated = false;

  constructor(process: Supervised, limit: number) {
    this.#process = process;
    const { child } = process;
    child.stdin.end();
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => this.#keep(text, limit));
    this.ended = process.exited.then(async (ending) => {
      await within(LAST_OUTPUT_MS, process.closed);
      this.#ending = ending;
      return ending;
    });
  }

  output(): TerminalOutputResponse {
    return { output: this.#kept.toString(), truncated: this.#truncated, exitStatus: this.#ending };
  }

  async kill(): Promise<void> {
    await this.#process.end(0);
    await this.ended;
  }

  /** The end is kept, from the start of a character. */
  #keep(text: string, limit: number): void {
    const all = Buffer.concat([this.#kept, Buffer.from(text)]);
    let start = Math.max(0, all.length - limit);
    while (((all[start] ?? 0) & 0xc0) === 0x80) start++;
    this.#truncated ||= start > 0;
    this.#kept = all.subarray(start);
  }
}

/** Serves the terminal requests of ACP v1. */
export class Terminals {
  readonly #env: Record<string, string>;
  readonly #open = new Map<string, Terminal>();
  readonly #started: Supervised[] = [];
  #closed = false;

  constructor(env: Record<string, string>) {
    this.#env = env;
  }

  async create(workspace: string, request: CreateTerminalRequest): Promise<{ terminalId: string }> {
    if (this.#closed) throw RequestError.requestCancelled();
    const cwd = confine(workspace, request.cwd ?? workspace);
    if (!statOf(cwd)?.isDirectory()) throw RequestError.invalidParams(undefined, `${request.cwd} is not a folder`);
    const env = { ...this.#env, ...Object.fromEntries((request.env ?? []).map(({ name, value }) => [name, value])) };
    const [program, args] = commandOf(request);
    const process = new Supervised(program, args, { cwd, env });
    const terminalId = `terminal-${this.#started.push(process)}`;
    await once(process.child, 'spawn').catch((error: unknown) => {
      throw RequestError.invalidParams(undefined, `cannot start ${request.command}: ${messageOf(error)}`);
    });
    this.#open.set(terminalId, new Terminal(process, request.outputByteLimit ?? DEFAULT_LIMIT));
    return { terminalId };
  }

  find({ terminalId }: { terminalId: string }): Terminal {
    const terminal = this.#open.get(terminalId);
    if (!terminal) throw RequestError.resourceNotFound(terminalId);
    return terminal;
  }

  async release(request: { terminalId: string }): Promise<void> {
    await this.find(request).kill();
    this.#open.delete(request.terminalId);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#started.map((process) => process.end(0)));
  }
}

/** Some agents put a whole line for the shell into `command`, as editors run it through one. */
function commandOf({ command, args = [] }: CreateTerminalRequest): [string, string[]] {
  if (args.length > 0 || /^[\w./-]+$/.test(command) || statOf(command)?.isFile()) return [command, args];
  return process.platform === 'win32' ? ['cmd.exe', ['/c', command]] : ['/bin/sh', ['-c', command]];
}
