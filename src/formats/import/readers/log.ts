import type { Protocol } from '../../../protocol/frame.js';
import type { LineOf } from '../../interchange.js';
import type { ImportRecord } from '../records.js';
import { LogConnection } from './log-connection.js';

export type LogHead = Pick<LineOf<'connection'>, 'at' | 'timed'> & { name?: string };

/** Collects the records of another tool's log, which becomes one run. */
export class Log {
  readonly #run: string;
  readonly #protocol: Protocol;
  readonly #connections: LogConnection[] = [];
  readonly #records: ImportRecord[] = [];
  #loss: string | undefined;

  constructor(run: string, protocol: Protocol) {
    this.#run = run;
    this.#protocol = protocol;
  }

  connect({ name, at, timed }: LogHead): LogConnection {
    const head: LineOf<'connection'> = {
      type: 'connection',
      id: String(this.#connections.length + 1),
      run: this.#run,
      protocol: this.#protocol,
      name: name || (this.#protocol === 'acp' ? 'agent' : 'server'),
      nameGuessed: !name,
      at,
      timed,
    };
    const connection = new LogConnection(head, this.#records);
    this.#connections.push(connection);
    return connection;
  }

  /** For a loss that may be any connection's. */
  lose(reason: string): void {
    this.#loss ??= reason;
  }

  /** The records since the last call. */
  take(): ImportRecord[] {
    return this.#records.splice(0);
  }

  finish(): ImportRecord[] {
    if (!this.#connections.some(({ hasTraffic }) => hasTraffic)) this.lose('the log has no frames');
    for (const connection of this.#connections) connection.end(this.#loss);
    return this.take();
  }
}
