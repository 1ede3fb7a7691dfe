#!/usr/bin/env node
import { describeParent, ownDestination, PARENT_VARIABLE } from '../shim/lineage.js';
import { say } from '../shim/own-lines.js';
import { readOptions, runTap, type TapKind } from '../shim/tap.js';
import { type CommandLine, loadBundle, tapPrefix } from '../shim/tap-command.js';
import { messageOf } from '../text/errors.js';
import { AgentName } from './agent-name.js';
import type * as diskWitness from './disk/witness.js';
import { HttpTaps } from './http-taps.js';
import type * as remote from './remote/main.js';
import { RewritingDirection } from './rewriting-direction.js';
import type * as policy from './server-policy.js';
import { type StdioEntry, type Taps, tapServersIn } from './tap-servers.js';

let httpTaps: HttpTaps | undefined;
let agentName: AgentName | undefined;
let disk: diskWitness.DiskWitness | undefined;

/** The policies load on first use, to keep the start short. By then the installation may be gone, with its `mcp-tap`. */
const mayTapServer: typeof policy.mayTapServer = (name, ...rest) => {
  try {
    return loadBundle<typeof policy>('server-policy').mayTapServer(name, ...rest);
  } catch (error) {
    say('acp', `server ${name ?? 'with no name'} is not tapped: ${messageOf(error)}`);
    return false;
  }
};

const kind: TapKind = {
  protocol: 'acp',
  destination: ownDestination,
  environment: ({ db, run, recorder }) => ({ [PARENT_VARIABLE]: describeParent(db, run, recorder.key) }),
  clientDirection(setup) {
    const { options, db, run, recorder } = setup;
    if (!options.tapMcp && !options.tapHttp) return undefined;
    const shared = { db, run, parent: recorder.key, mask: options.mask, tapMcp: false };
    httpTaps = options.tapHttp ? new HttpTaps(setup) : undefined;
    agentName = new AgentName();
    const agent = (): string[] => [...options.command, agentName?.read() ?? ''];
    const prefixFor = (name: string | undefined, entry: StdioEntry): CommandLine | undefined =>
      mayTapServer(name, entry.words, entry.cwd, agent())
        ? tapPrefix('mcp', { ...shared, name }, entry.variables)
        : undefined;
    const taps: Taps = {
      prefixFor: options.tapMcp ? prefixFor : undefined,
      addressFor:
        httpTaps &&
        (async (name, url, cwd) =>
          mayTapServer(name, url, cwd, agent()) ? httpTaps?.addressFor(name, url) : undefined),
    };
    return new RewritingDirection(recorder, (line) => tapServersIn(line, taps));
  },
  listener(setup) {
    if (setup.options.tapFiles) {
      disk = new (loadBundle<typeof diskWitness>('disk-witness').DiskWitness)(setup);
    }
    return (from, bytes) => {
      if (from === 'child') agentName?.add(bytes);
      disk?.hear(from === 'child' ? 'agent' : from, bytes);
    };
  },
  async childEnded() {
    httpTaps?.close();
    await disk?.finish();
  },
};

const options = readOptions(kind);
if (options && 'url' in options) void loadBundle<typeof remote>('acp-remote').run(options);
else if (options) void runTap(kind, options);
