// Runs in Windows Node, which under Wine cannot open a pipe of Linux. It starts the command of a job over pipes of
// Windows, as a host would, and leaves the result in the job's file.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';

const [file] = process.argv.slice(2);
const { command, cwd, env, steps, shell } = JSON.parse(readFileSync(file, 'utf8'));
const child = spawn(command[0], command.slice(1), { cwd, shell, env: { ...process.env, ...env } });
const chunks = { stdout: [], stderr: [] };
for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => chunks[name].push(chunk));
child.stdin.on('error', () => {});
const closed = once(child, 'close');
const output = (name) => Buffer.concat(chunks[name]);

let isClosed = false;
closed.then(() => {
  isClosed = true;
});
for (const { send, sees, kill } of steps) {
  if (send !== undefined) child.stdin.write(Buffer.from(send, 'base64'));
  while (sees && !isClosed && !output('stdout').includes(sees))
    await Promise.race([once(child.stdout, 'data'), closed]);
  if (kill) child.kill();
}
if (!steps.some(({ kill }) => kill)) child.stdin.end();
const [code] = await closed;
writeFileSync(
  file,
  JSON.stringify({ code, stdout: output('stdout').toString('base64'), stderr: output('stderr').toString('base64') }),
);
