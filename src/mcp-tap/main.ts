#!/usr/bin/env node
import { inheritedDestination } from '../shim/lineage.js';
import { runTap } from '../shim/tap.js';

void runTap({ protocol: 'mcp', destination: inheritedDestination });
