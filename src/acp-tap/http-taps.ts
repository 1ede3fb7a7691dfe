import type { Listener } from '../mcp-tap/http/listener.js';
import type * as http from '../mcp-tap/http/main.js';
import { httpRecorders } from '../mcp-tap/http-tap.js';
import { ANY_LOOPBACK_PORT, bareUrl, parseUrl, throughProxy } from '../os/web/address.js';
import { nameFromUrl } from '../shim/names.js';
import { say, warnNotRecording } from '../shim/own-lines.js';
import { headFromOptions } from '../shim/recorder.js';
import type { Setup } from '../shim/tap.js';
import { loadBundle } from '../shim/tap-command.js';
import { messageOf } from '../text/errors.js';

/** The HTTP taps of `--tap-http`: one for each name and address that the agent is given, for as long as it runs. */
export class HttpTaps {
  readonly #setup: Setup;
  readonly #listeners = new Map<string, Promise<Listener | undefined>>();
  readonly #listening: Listener[] = [];

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** The address to give the agent in place of an entry's. Undefined leaves the entry as it is. */
  async addressFor(name: string | undefined, address: string): Promise<string | undefined> {
    const url = parseUrl(address);
    if (!url) return undefined;
    const key = JSON.stringify([name, url.href]);
    if (!this.#listeners.has(key)) this.#listeners.set(key, this.#start(name, url));
    const listener = await this.#listeners.get(key);
    return listener && throughProxy(url, listener.origin);
  }

  close(): void {
    for (const listener of this.#listening)
      listener.close({ from: 'client', event: 'interruption', line: 'the agent ended' });
  }

  async #start(entryName: string | undefined, url: URL): Promise<Listener | undefined> {
    const { options, db, run, recorder, ingest } = this.#setup;
    const given = { name: entryName || undefined, mask: options.mask };
    const naming = headFromOptions('mcp', given, { db, run, parent: recorder.key }, () => nameFromUrl(url));
    const openRecorder = httpRecorders(ingest, url, naming, (error) => {
      // If the agent's own recorder has stopped, it has warned already.
      if (recorder.isRecording) warnNotRecording('acp', db, error);
    });
    try {
      // Credentials in the URL stay with the agent, so the port lends them to nobody else on this machine.
      const listener = await loadBundle<typeof http>('http-tap').startListener({
        protocol: 'mcp',
        url: bareUrl(url),
        listen: ANY_LOOPBACK_PORT,
        mask: options.mask,
        openRecorder,
      });
      this.#listening.push(listener);
      return listener;
    } catch (error) {
      say('acp', `server ${naming.name} is not tapped: ${messageOf(error)}`);
      return undefined;
    }
  }
}
