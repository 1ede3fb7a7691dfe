#!/usr/bin/env node
import { inheritedDestination } from '../shim/lineage.js';
import { readOptions, runTap, type TapKind } from '../shim/tap.js';
import { runHttpTap } from './http-tap.js';

const kind: TapKind = { protocol: 'mcp', destination: inheritedDestination };
const options = readOptions(kind);
if (options) void ('url' in options ? runHttpTap(options) : runTap(kind, options));
