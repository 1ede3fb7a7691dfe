// An ES module that imports one of Node's makes it load all of its parts, which takes milliseconds.
const fs = process.getBuiltinModule('node:fs');
const { basename, dirname, join } = process.getBuiltinModule('node:path');
const { createRequire } = process.getBuiltinModule('node:module');
const { Script } = process.getBuiltinModule('node:vm');
const { crc32 } = process.getBuiltinModule('node:zlib');

const CHECKSUM_BYTES = 4;

/**
 * Runs a CommonJS bundle with the code that V8 compiled in an earlier run for the same `purpose`. As with Python's
 * `.pyc`, that is kept beside the script, where nobody can write who could not change the script itself.
 */
export function runCachedScript(path: string, purpose: string): void {
  const source = fs.readFileSync(path, 'utf8');
  const { mtimeMs, uid } = fs.statSync(path);
  // V8 compares only its own version and flags, and the length of the source.
  const key = [basename(path), purpose, process.version, process.platform, process.arch, mtimeMs];
  const cache = join(dirname(path), 'compiled', key.join('-'));
  const script = new Script(`(function(require,__filename,__dirname){${source}\n})`, {
    filename: path,
    cachedData: read(cache),
  });
  // What root wrote into a user's installation, that user could not delete.
  if (script.cachedDataRejected !== false && uid === (process.geteuid?.() ?? uid))
    process.once('exit', (code) => didItsUsualWork(code) && keep(cache, () => script.createCachedData()));
  script.runInThisContext()(createRequire(path), path, dirname(path));
}

/** Only functions that were called have been compiled. */
function didItsUsualWork(code: number): boolean {
  return code !== 2 && !process.argv.some((word) => ['--help', '-h', '--version'].includes(word));
}

/** V8 would crash on damaged code. */
function read(cache: string): Buffer | undefined {
  try {
    const bytes = fs.readFileSync(cache);
    const code = bytes.subarray(0, -CHECKSUM_BYTES);
    return crc32(code) === bytes.readUInt32LE(code.length) ? code : undefined;
  } catch {
    return undefined;
  }
}

function keep(cache: string, compiled: () => Buffer): void {
  const draft = `${cache}.${Math.random()}`;
  try {
    if (!fs.existsSync(dirname(cache))) fs.mkdirSync(dirname(cache), 0o755);
    const code = compiled();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(crc32(code));
    try {
      fs.writeFileSync(draft, Buffer.concat([code, checksum]), { mode: 0o644, flag: 'wx' });
      fs.renameSync(draft, cache);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  } catch {
    // An installation that is read-only compiles at each start.
  }
}
