// Where `install.mjs` puts the programs that come from conda-forge, and which builds they are.
import { join } from 'node:path';

const installed = (path) => join(import.meta.dirname, 'programs', path);

export const CONDA_PACKAGES = {
  zed: { prefix: installed('zed'), program: installed('zed/bin/zed'), words: ['zed=0.226.4'] },
  firefox: { prefix: installed('firefox'), program: installed('firefox/bin/firefox'), words: ['firefox=157'] },
  windowsNode: {
    prefix: installed('windows'),
    program: installed('windows/node.exe'),
    words: ['--platform', 'win-64', '--no-deps', 'nodejs=22.22.2'],
  },
};

export const fromNpm = (path) => join(import.meta.dirname, 'node_modules', path);
