import { ProcessTree } from './process-tree.js';

// This script runs only if the process that started a tree died without ending it.
await new ProcessTree(JSON.parse(process.argv[2] ?? '')).end(0);
