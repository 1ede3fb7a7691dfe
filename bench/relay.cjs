// The baseline: the least that a Node program can do to stand between two processes.
const { spawn } = require('node:child_process');

const child = spawn(process.argv[2] ?? '', process.argv.slice(3));
process.stdin.pipe(child.stdin);
child.stdout.pipe(process.stdout);
child.stderr.pipe(process.stderr);
child.on('close', (code) => {
  process.exitCode = code ?? 1;
});
