import { agentNameIn } from '../protocol/acp.js';
import { asObject } from '../text/json-shapes.js';
import { parseIfPossible } from '../text/json-walk.js';

/** The answer to `initialize` comes first, and is short. */
const MAX_BYTES = 256 * 1024;

/** Keeps the start of an agent's output, to tell later what the agent calls itself. */
export class AgentName {
  readonly #chunks: Buffer[] = [];
  #length = 0;

  add(bytes: Buffer): void {
    if (this.#length >= MAX_BYTES) return;
    const kept = Buffer.from(bytes.subarray(0, MAX_BYTES - this.#length));
    this.#chunks.push(kept);
    this.#length += kept.length;
  }

  /** The agent's own name. It is undefined until the agent has answered `initialize`, or if that answer has no name. */
  read(): string | undefined {
    const lines = Buffer.concat(this.#chunks).toString().split('\n');
    for (const line of lines.filter((text) => text.includes('"protocolVersion"'))) {
      const name = agentNameIn(asObject(parseIfPossible(line)).result);
      if (name !== undefined) return name;
    }
    return undefined;
  }
}
