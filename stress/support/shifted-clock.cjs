// A preload that shifts the wall clock by the milliseconds in the file that CLOCK_SHIFT_FILE names.
const { readFileSync } = require('node:fs');

const file = process.env.CLOCK_SHIFT_FILE;
const { now } = Date;
if (file) Date.now = () => now() + Number(readFileSync(file, 'utf8'));
