#!/usr/bin/env node
import { inheritedDestination } from '../shim/lineage.js';
import { readOptions, runTap, type TapKind } from '../shim/tap.js';
import { loadBundle } from '../shim/tap-command.js';
import { loadListener, runHttpTap } from './http-tap.js';
import type * as remote from './remote/main.js';

const kind: TapKind = { protocol: 'mcp', destination: inheritedDestination };
const options = readOptions(kind);
if (options && 'mode' in options) void loadBundle<typeof remote>('mcp-remote').run(options);
else if (options)
  void ('url' in options ? runHttpTap({ ...kind, startListener: loadListener }, options) : runTap(kind, options));
