import { writeSync } from 'node:fs';
import { inheritedDestination } from '../../shim/lineage.js';
import type { RemoteTapOptions } from '../../shim/options.js';
import { ownLine } from '../../shim/own-lines.js';
import { messageOf } from '../../text/errors.js';
import { Endpoint } from './endpoint.js';
import type { Host } from './host.js';
import { carryAndRecord, type Link } from './life.js';
import { Authorizer } from './oauth/authorizer.js';
import { Refusal } from './responses.js';
import { Secrets } from './secrets.js';
import { ServerLink } from './server-link.js';
import { readSettings, type Settings } from './settings.js';

/** Runs `mcp-tap --stdio` or `--sign-in`. This file is the entry of the `mcp-remote` bundle. */
export async function run(options: RemoteTapOptions): Promise<never> {
  if (options.mode === 'sign-in') return signInOnly(options);
  const connect = (host: Host, settings: Settings, secrets: Secrets): Link =>
    new ServerLink(options, settings, host, secrets);
  return carryAndRecord({ protocol: 'mcp', options, destination: inheritedDestination, connect });
}

async function signInOnly(options: RemoteTapOptions): Promise<never> {
  let settings: Settings;
  try {
    settings = readSettings('mcp', options);
  } catch (error) {
    exitWith(2, messageOf(error));
  }
  const secrets = new Secrets(settings, options.mask);
  if (!settings.maySignIn) exitWith(2, 'no sign-in would be used, with an Authorization header or TAPS_OAUTH=off');
  try {
    await new Authorizer(options, settings, secrets).signInAnew(await findChallenge(new Endpoint(settings)));
  } catch (error) {
    exitWith(1, secrets.maskIn(`the sign-in to ${settings.url.host} failed: ${messageOf(error)}`));
  }
  exitWith(0, `signed in to ${settings.url.host}. Restart the server in your host.`);
}

/** A server's 401 may say where to sign in, and for which scope. */
async function findChallenge(endpoint: Endpoint): Promise<Response | undefined> {
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const ping = Buffer.from('{"jsonrpc":"2.0","id":0,"method":"ping"}');
  for (const request of [{ method: 'POST', body: ping }, { method: 'GET' }] as const) {
    try {
      await (await endpoint.request({ ...request, headers })).body?.cancel();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === 401) return error.response;
    }
  }
  return undefined;
}

function exitWith(code: number, text: string): never {
  writeSync(2, ownLine('mcp', text));
  process.exit(code);
}
