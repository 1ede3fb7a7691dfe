// Node reads arguments and variables as UTF-8, and can hand on nothing else. So a shell makes the true bytes, and `env`
// gives them to the child without the shell's own variables. Each takes the place of the last, so the pid is the child's.
import { isUtf8 } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { constants, statSync } from 'node:fs';
import { mayAccess } from '../os/paths.js';
import { startingWords } from '../os/proc.js';
import { attempt } from '../text/errors.js';
import { setAsideName, WHOLE_ENVIRONMENT } from './child-environment.js';

export interface Launch {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** Linux refuses a longer argument or variable. */
const MAX_WORD_BYTES = 128 * 1024 - 16;
const DEFAULT_PATH = '/bin:/usr/bin';
const ENV = '/usr/bin/env';

/** A way to start the command with the bytes that we were given. Undefined if Node's own is as good, or there is none. */
export function withExactBytes({ program, args, env }: Launch): Launch | undefined {
  const command = exactCommand([program, ...args]);
  const variables = exactVariables(env);
  const words = [...variables, ...command];
  // `env` would take a name with `=` for a variable. A program that cannot start is left to fail as any other does.
  if (words.every((word) => isUtf8(word)) || program.includes('=') || !isFound(command, variables)) return undefined;
  const launch = throughShell(words);
  const fits = [...launch.args, ...Object.values(launch.env)].every(
    (word = '') => Buffer.byteLength(word) < MAX_WORD_BYTES,
  );
  return fits && worksHere() ? launch : undefined;
}

/** The command is the end of our own command line. */
function exactCommand(command: string[]): Buffer[] {
  const given = wordsOf(startingWords('cmdline')).slice(-command.length);
  return command.map((word, index) => (given[index]?.toString() === word ? given[index] : Buffer.from(word)));
}

/** Gives each variable as `NAME=value`. Node does not even list a variable whose name is not UTF-8. */
function exactVariables(env: NodeJS.ProcessEnv): Buffer[] {
  const whole = process.env[WHOLE_ENVIRONMENT];
  const given = wordsOf(whole === undefined ? startingWords('environ') : Buffer.from(whole, 'base64'));
  const nameOf = (variable: Buffer): Buffer => variable.subarray(0, Math.max(0, variable.indexOf('=')));
  const oddlyNamed = given.filter((variable) => !isUtf8(nameOf(variable)));
  const others = Object.entries(env).flatMap(([name, value]) => {
    if (value === undefined || oddlyNamed.some((variable) => nameOf(variable).toString() === name)) return [];
    const forms = [name, setAsideName(name)].map((form) => `${form}=${value}`);
    const found = given.find((variable) => forms.includes(variable.toString()));
    return Buffer.concat([Buffer.from(`${name}=`), found?.subarray(found.indexOf('=') + 1) ?? Buffer.from(value)]);
  });
  return [...others, ...oddlyNamed];
}

function wordsOf(list: Buffer): Buffer[] {
  return list
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((word) => Buffer.from(word, 'latin1'));
}

function isFound([program]: Buffer[], variables: Buffer[]): boolean {
  const name = program?.toString('latin1') ?? '';
  const path = variables.map((one) => one.toString('latin1')).find((one) => one.startsWith('PATH='));
  const folders = (path?.slice('PATH='.length) ?? DEFAULT_PATH).split(':');
  return (name.includes('/') ? [name] : folders.map((folder) => `${folder || '.'}/${name}`))
    .map((file) => Buffer.from(file, 'latin1'))
    .some((file) => attempt(() => statSync(file).isFile()) && mayAccess(file, constants.X_OK));
}

/** The words travel in variables, since other users can read a command line. The dots keep `printf` from misreading their ends. */
function throughShell(words: Buffer[]): Launch {
  const escaped = (word: Buffer): string =>
    word
      .toString('latin1')
      .replace(/[%\\\x80-\xff]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  const env = Object.fromEntries(
    words.map((word, index) => [`W${index}`, isUtf8(word) ? `${word}` : `.${escaped(word)}.`]),
  );
  const decoding = words.flatMap((word, index) => {
    const name = `W${index}`;
    return isUtf8(word) ? [] : `${name}=$(printf "$${name}"); ${name}=\${${name}#.}; ${name}=\${${name}%.}`;
  });
  const start = `exec ${ENV} -S '-i -- ${Object.keys(env)
    .map((name) => `"\${${name}}"`)
    .join(' ')}'`;
  return { program: '/bin/sh', args: ['-c', [...decoding, start].join('\n')], env };
}

/** BusyBox has no `env -S`, nor has GNU before version 8.30. */
function worksHere(): boolean {
  const sample = Buffer.from('A=\xff %', 'latin1');
  const { program, args, env } = throughShell([sample, Buffer.from(ENV)]);
  return spawnSync(program, args, { env, timeout: 5000 }).stdout?.subarray(0, -1).equals(sample) === true;
}
