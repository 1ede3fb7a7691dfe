import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { Process, until } from './processes.mjs';

/** A call of the tool `ping`, which is no other's equal. @param {number} id */
export function ping(id, padding = 0) {
  const params = { name: 'ping', arguments: { id, padding: 'é'.repeat(padding / 2) } };
  return `${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params })}\n`;
}

/** The client of a tap whose child echoes. It knows all that it sent and all that came back. */
export class EchoClient extends Process {
  /** @type {Buffer[]} */
  #sent = [];
  /** @type {Buffer[]} */
  #received = [];
  sentBytes = 0;
  receivedBytes = 0;
  calls = 0;
  /** The calls that have come back. */
  echoed = 0;
  longestTripMs = 0;

  /** @param {string[]} command @param {NodeJS.ProcessEnv} [env] */
  constructor(command, env) {
    super(command, env);
    this.child.stdout.on('data', (/** @type {Buffer} */ chunk) => {
      this.#received.push(chunk);
      this.receivedBytes += chunk.length;
    });
  }

  get sent() {
    return Buffer.concat(this.#sent);
  }

  get received() {
    return Buffer.concat(this.#received);
  }

  /** Sends a call for each padding, and waits until they are back or the tap has ended. @param {number[]} paddings */
  async trip(...paddings) {
    const bytes = Buffer.from(paddings.map((padding) => ping(++this.calls, padding)).join(''));
    const began = performance.now();
    this.#sent.push(bytes);
    this.sentBytes += bytes.length;
    this.child.stdin.write(bytes);
    await until('traffic to come back', () => this.hasEnded || this.receivedBytes >= this.sentBytes);
    if (this.hasEnded) return;
    // The first trip includes the start of the tap.
    if (this.echoed > 0) this.longestTripMs = Math.max(this.longestTripMs, performance.now() - began);
    this.echoed = this.calls;
  }

  /** Small calls, at least one trip of them. @param {number} ms */
  async chatFor(ms) {
    const deadline = performance.now() + ms;
    do await this.trip(0, 200, 0).then(() => delay(5));
    while (performance.now() < deadline && !this.hasEnded);
  }

  /** Neither side can tell that a tap was there, but for the one warning that it may be allowed. */
  async requireUnharmed(mayWarn = false) {
    assert.equal(await this.finish(), 0, `the tap ended with ${await this.ended}: ${this.stderr}`);
    assert(this.received.equals(this.sent), 'the traffic was changed');
    if (!(mayWarn && /^mcp-tap: not recording .*\n$/.test(this.stderr))) assert.equal(this.stderr, '');
  }
}
