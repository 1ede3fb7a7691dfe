import { createRequire } from 'node:module';
import { packageFile } from '../../os/package-files.js';
import { bundledScript } from '../../shim/tap-command.js';
import { sqliteVersion } from '../../store/inspect.js';
import { messageOf } from '../../text/errors.js';
import { INSTALL_COMMAND, isInRunnerCache, vanishedPaths } from '../installation.js';
import { type Diagnosis, diagnoser } from './diagnosis.js';

const require = createRequire(import.meta.filename);
const manifest = require(packageFile('package.json')) as { version: string; engines: { node: string } };

export function checkNode(version = process.versions.node): Diagnosis {
  const say = diagnoser('node');
  const least = manifest.engines.node.replace('>=', '');
  return version.localeCompare(least, 'en', { numeric: true }) >= 0
    ? say('ok', `Node ${version} at ${process.execPath}`)
    : say('error', `Node ${version} is too old`, `Install Node ${least} or later, and agent-taps with it.`);
}

export function checkAddon(): Diagnosis {
  const say = diagnoser('addon');
  try {
    const sqlite = sqliteVersion();
    const { version } = require('better-sqlite3/package.json') as { version: string };
    return say('ok', `better-sqlite3 ${version} loads, with SQLite ${sqlite}`);
  } catch (error) {
    const [problem = '', advice] = messageOf(error).split('\n');
    return say('error', problem, advice);
  }
}

export function checkInstallation(): Diagnosis {
  const say = diagnoser('installation');
  const tap = bundledScript('mcp-tap');
  const [missing] = vanishedPaths([tap, bundledScript('acp-tap'), bundledScript('ingest-worker')]);
  if (missing) return say('error', `${missing} is missing`, `Install it again: ${INSTALL_COMMAND}`);
  return isInRunnerCache(tap)
    ? say('warning', 'agent-taps runs from a cache, into which no config should point', INSTALL_COMMAND)
    : say('ok', `agent-taps ${manifest.version}, with its taps beside ${tap}`);
}
