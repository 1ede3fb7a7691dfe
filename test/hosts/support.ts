import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findConfigs } from '../../dist/hosts/find-configs.js';
import { installLauncher } from '../../dist/hosts/installation.js';
import { planUnwrap, planWrap } from '../../dist/hosts/plan.js';
import { CLI, DEMO_AGENT, DEMO_SERVER, MCP_TAP, NODE, newFolder, run, start } from '../support/processes.js';

/** Variables such as CODEX_HOME would lead to real configs, so none is inherited. */
export function isolated(home, env = {}) {
  const cleared = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const own = { HOME: home, PATH: process.env.PATH, TMPDIR: process.env.TMPDIR, TAPS_PARENT: 'none' };
  return { ...cleared, ...own, TAPS_SYSTEM_ROOT: join(home, 'system'), ...env };
}

/** A throw-away home with a project in it, and a server and an agent in a folder with a space in its name. */
export function newUser() {
  const home = newFolder();
  const cwd = join(home, 'project');
  const bin = join(cwd, 'my tools');
  const write = (path, text, options) => {
    const file = join(home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, options);
    return file;
  };
  for (const [name, script] of Object.entries({ server: DEMO_SERVER, agent: DEMO_AGENT })) {
    const source = `#!/bin/sh\nprintf '%s\\n' "$@" > "${home}/arguments"\nexec "${NODE}" "${script}"\n`;
    write(`project/my tools/${name}`, source, { mode: 0o755 });
  }
  const options = (env) => ({ cwd, env: isolated(home, env) });
  return {
    home,
    cwd,
    bin,
    write,
    options,
    launcher: join(home, '.local/share/agent-taps/tap-launcher.sh'),
    machine: { platform: 'linux', home, cwd, env: isolated(home) },
    sample: (name) => readFileSync(join(import.meta.dirname, `samples/${name}.txt`), 'utf8').replaceAll('@BIN@', bin),
    taps: (args, env) => run([NODE, CLI, ...args], '', options(env)),
    start: (command) => start(command, options()),
  };
}

export const read = (file) => readFileSync(file, 'utf8');

let shared;

function sharedUser() {
  shared ??= newUser();
  return shared;
}

/** What starts a server's tap in a text that `edit` has wrapped. */
export const tapStart = () => ['/bin/sh', sharedUser().launcher, NODE, MCP_TAP];

/** What `wrap --all` or `unwrap --all` makes of a text, in this process. */
export function edit(verb, text, { file = 'config.json', host, asked = {}, takesUrls, user } = {}) {
  const { write, machine } = user ?? sharedUser();
  installLauncher(machine);
  const [config] = findConfigs(machine, { files: [write(file, text)], host }).configs;
  const { after, outcomes } =
    verb === 'wrap'
      ? planWrap(config, config.entries, { asked, takesUrls }, machine)
      : planUnwrap(config, config.entries);
  const reasons = Object.fromEntries(outcomes.filter(({ reason }) => reason).map((it) => [it.entry.name, it.reason]));
  return { text: config.file.bom + after.text, config, after, outcomes, reasons };
}
