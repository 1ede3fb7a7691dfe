// An ES module that imports one of Node's makes it load all of its parts, which takes milliseconds.
const fs = process.getBuiltinModule('node:fs');
const { basename, dirname, join } = process.getBuiltinModule('node:path');
const { createRequire } = process.getBuiltinModule('node:module');
const { Script } = process.getBuiltinModule('node:vm');

/**
 * Runs a CommonJS bundle with the code that V8 compiled in an earlier run for the same `purpose`. As with Python's
 * `.pyc`, that is kept beside the script, where nobody can write who could not change the script itself.
 */
export function runCachedScript(path: string, purpose: string): void {
  const source = fs.readFileSync(path, 'utf8');
  // V8 compares only its own version and flags, and the length of the source.
  const key = [basename(path), purpose, process.version, process.platform, process.arch, fs.statSync(path).mtimeMs];
  const cache = join(dirname(path), 'compiled', key.join('-'));
  const script = new Script(`(function(require,__filename,__dirname){${source}\n})`, {
    filename: path,
    cachedData: read(cache),
  });
  if (script.cachedDataRejected !== false)
    process.once('exit', (code) => didItsUsualWork(code) && keep(cache, () => script.createCachedData()));
  script.runInThisContext()(createRequire(path), path, dirname(path));
}

/** Only functions that were called have been compiled. */
function didItsUsualWork(code: number): boolean {
  return code !== 2 && !process.argv.some((word) => ['--help', '-h', '--version'].includes(word));
}

function read(cache: string): Buffer | undefined {
  try {
    return fs.readFileSync(cache);
  } catch {
    return undefined;
  }
}

/** V8 has no checksum, so the file gets its name only when all of it is on the disk. */
function keep(cache: string, compiled: () => Buffer): void {
  const draft = `${cache}.${Math.random()}`;
  try {
    if (!fs.existsSync(dirname(cache))) fs.mkdirSync(dirname(cache));
    try {
      fs.writeFileSync(draft, compiled(), { flush: true });
      fs.renameSync(draft, cache);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  } catch {
    // An installation that is read-only compiles at each start.
  }
}
