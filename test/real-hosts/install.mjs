// Installs the real hosts that are not here yet.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import which from 'which';
import { CONDA_PACKAGES } from './programs.mjs';

// Firefox needs GTK and ALSA, and Zed a Vulkan driver that works with no graphics card.
const DEBIAN_PACKAGES = 'iproute2 procps xvfb openbox xdotool mesa-vulkan-drivers libgtk-3-0 libasound2 wine wine64';

const options = { cwd: import.meta.dirname, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
const run = (program, ...args) => execFileSync(program, args, { ...options, stdio: 'inherit' });

function stop(advice) {
  console.error(advice);
  process.exit(2);
}

if (process.platform !== 'linux' || process.arch !== 'x64' || !which.sync('apt-get', { nothrow: true }))
  stop('These tests need Debian or its like, on x86-64.');

const stateOf = (name) => String(spawnSync('dpkg-query', ['--status', name]).stdout);
const missing = DEBIAN_PACKAGES.split(' ').filter((name) => !stateOf(name).includes('ok installed'));
if (missing.length > 0) {
  if (process.getuid() !== 0) stop(`First run: sudo apt-get install --no-install-recommends ${missing.join(' ')}`);
  run('apt-get', 'update', '-qq');
  run('apt-get', 'install', '-y', '-qq', '--no-install-recommends', ...missing);
}

for (const { prefix, program, words } of Object.values(CONDA_PACKAGES)) {
  if (existsSync(program)) continue;
  if (!which.sync('micromamba', { nothrow: true })) stop(`Install micromamba, which fetches ${words.at(-1)}.`);
  run('micromamba', 'create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', ...words);
}

// `npm ci` refuses a lockfile that lacks another platform's build of an optional package, as this one does.
if (spawnSync('npm', ['ls'], options).status !== 0) run('npm', 'install', '--no-save', '--ignore-scripts');
