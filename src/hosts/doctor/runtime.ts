import { createRequire } from 'node:module';
import { bundledScript } from '../../shim/tap-command.js';
import { connect } from '../../store/sqlite.js';
import { messageOf } from '../../text/errors.js';
import { INSTALL_COMMAND, isInRunnerCache, vanishedPaths } from '../installation.js';
import { type Finding, reporter } from './finding.js';

const require = createRequire(import.meta.filename);
const manifest = require('../../../package.json') as { version: string; engines: { node: string } };

export function checkNode(version = process.versions.node): Finding {
  const report = reporter('node');
  const least = manifest.engines.node.replace('>=', '');
  return version.localeCompare(least, 'en', { numeric: true }) >= 0
    ? report('ok', `Node ${version} at ${process.execPath}`)
    : report('error', `Node ${version} is too old`, `Install Node ${least} or later, and agent-taps with it.`);
}

export function checkAddon(): Finding {
  const report = reporter('addon');
  try {
    const db = connect(':memory:');
    const sqlite = db.prepare('SELECT sqlite_version()').pluck().get();
    db.close();
    const { version } = require('better-sqlite3/package.json') as { version: string };
    return report('ok', `better-sqlite3 ${version} loads, with SQLite ${sqlite}`);
  } catch (error) {
    const [problem = '', advice] = messageOf(error).split('\n');
    return report('error', problem, advice);
  }
}

export function checkInstallation(): Finding {
  const report = reporter('installation');
  const tap = bundledScript('mcp-tap');
  const [missing] = vanishedPaths([tap, bundledScript('acp-tap'), bundledScript('ingest-worker')]);
  if (missing) return report('error', `${missing} is missing`, `Install it again: ${INSTALL_COMMAND}`);
  return isInRunnerCache(tap)
    ? report('warning', 'agent-taps runs from a cache, into which no config should point', INSTALL_COMMAND)
    : report('ok', `agent-taps ${manifest.version}, with its taps beside ${tap}`);
}
