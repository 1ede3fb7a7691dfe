// A preload that leaves what its process used in the file that USAGE_FILE names.
const { readFileSync, writeFileSync } = require('node:fs');

const file = process.env.USAGE_FILE;
// The maxRSS that Node reports is at least that of the process that forked this one.
const maxRSS = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]);
if (file)
  process.on('exit', () => writeFileSync(file, JSON.stringify({ ...process.resourceUsage(), maxRSS: maxRSS() })));
