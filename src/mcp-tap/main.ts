#!/usr/bin/env node
import { inheritedDestination } from '../shim/lineage.js';
import { readOptions, runTap, type TapKind } from '../shim/tap.js';
import { loadBundle } from '../shim/tap-command.js';
import type * as http from './http/main.js';
import type * as remote from './remote/main.js';

const kind: TapKind = { protocol: 'mcp', destination: inheritedDestination };
const options = readOptions(kind);
if (options && 'mode' in options) void loadBundle<typeof remote>('mcp-remote').run(options);
else if (options && 'url' in options) void loadBundle<typeof http>('http-tap').run(options);
else if (options) void runTap(kind, options);
