#!/usr/bin/env node
import { inheritedDestination } from '../shim/lineage.js';
import { readOptions, runTap } from '../shim/tap.js';
import { runHttpTap } from './http-tap.js';

const options = readOptions('mcp');
void ('url' in options ? runHttpTap(options) : runTap({ protocol: 'mcp', destination: inheritedDestination }, options));
