// Installs the pinned agents, unless the lockfile's versions are already there.
import { execSync, spawnSync } from 'node:child_process';

const options = { cwd: import.meta.dirname };
if (spawnSync('npm ls', { ...options, shell: true }).status !== 0)
  execSync('npm ci --ignore-scripts', { ...options, stdio: 'inherit' });
