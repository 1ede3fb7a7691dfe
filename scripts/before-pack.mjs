// Lets `npm pack` work in a new clone: the build needs its tools, though not the SQLite addon, which may take minutes.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Stdout is for the name of the tarball.
if (!existsSync('node_modules/esbuild'))
  execSync('npm ci --include=dev --ignore-scripts', { stdio: ['ignore', process.stderr, process.stderr] });
