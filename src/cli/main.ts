#!/usr/bin/env node
import { runCachedScript } from './cached-script.js';
import { QUICK_COMMANDS } from './quick-commands.js';

const name = process.argv[2] ?? '';
if (QUICK_COMMANDS.includes(name)) runCachedScript(`${import.meta.dirname}/quick.cjs`, name);
else await import('./dispatch.js');
