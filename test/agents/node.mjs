import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

const VARIABLE = 'TAPS_TEST_NODE';

/** A Node of at least this major version, for an agent. The taps stay on the running one, which has their addon. */
export function nodeFrom(major) {
  if (Number.parseInt(process.versions.node, 10) >= major) return process.execPath;
  const advice = `Run the tests on Node ${major} or later, or set ${VARIABLE} to the path of such a \`node\`.`;
  const path = process.env[VARIABLE];
  if (!path) throw new Error(`This agent needs Node ${major}, and this is ${process.version}. ${advice}`);
  const { stdout, error } = spawnSync(resolve(path), ['--version'], { encoding: 'utf8' });
  if (Number.parseInt(stdout?.slice(1), 10) >= major) return resolve(path);
  throw new Error(`${VARIABLE} is no Node ${major}: ${error?.message ?? `its version is ${stdout.trim()}`}. ${advice}`);
}
