// A preload that leaves what its process used in the file that USAGE_FILE names.
const { writeFileSync } = require('node:fs');

const file = process.env.USAGE_FILE;
if (file) process.on('exit', () => writeFileSync(file, JSON.stringify(process.resourceUsage())));
