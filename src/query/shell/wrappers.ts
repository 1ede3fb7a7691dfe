// Finds what a command runs in its turn, such as the `git push` of `sudo git push`.

import { SHELLS, TAKE_DATA } from '../../model/program-names.js';
import { DEFAULT_SETTINGS, type Settings } from './flow.js';
import { codeIn, linesInCode } from './inline-code.js';
import { isListed, readOptions, readShellOptions } from './options.js';
import {
  COMMAND_OPTION,
  COMMAND_VARIABLE,
  COPY_FILES,
  HAVE_LINE_OPTIONS,
  INTERPRETER,
  type Manner,
  SSH_VALUED,
  SUBCOMMANDS,
  TAKE_LINES,
  TAKE_NAMES,
  WRAPPERS,
  type Wrapper,
} from './programs.js';
import type { Scope } from './scope.js';
import { linesInSed } from './sed-script.js';
import { fromSubcommand } from './spellings.js';
import { withUsualSubcommand } from './subcommand-names.js';
import { ANY_TEXT, baseName, edit, isComputed, join, literal, mayVanish, UNSEEN, type Word } from './words.js';

/** How many of an unknown program's arguments are tried as the start of a command. */
const MAX_TAILS = 100;

/** How editors, debuggers and the clients of databases are told to run a line. */
const SHELL_ESCAPE = /^[ \t]*(?:[\\:+]?!|\.?(?:shell|system|spawn) )(.+)/gm;

/** A program by its whole path, or as the shell looks it up. */
const INSTALLED_PROGRAM =
  /^(?=[/~$])\S*\/s?bin\/([\w.+-]+)$|^(?:\$\(|`)(?:which|command -v|type -[pP]) ([\w.+-]+)[)`]$/;

export interface Wrapped {
  /** The words of a command, or a line for a shell. */
  runs: Word[] | Word;
  how: Manner;
  /** The settings that a new shell starts with. */
  settings?: Settings;
  mayRepeat?: boolean;
}

/** `isTail` says that the words are themselves only a guess at what another program runs. */
export function wrappedBy(program: Word, args: Word[], scope: Scope, isTail: boolean): Wrapped[] {
  const { input, piped, mayBeData } = scope;
  const name = baseName(program).shape;
  // A shell that the line gives no input may be typed into later.
  const shellInput = input ?? (isTail ? literal('') : UNSEEN);
  if (isListed(name, SHELLS)) return wrappedByShell(args, shellInput);
  if (name === 'source' || name === '.')
    return isScript(args[0]) ? [{ runs: args, how: 'as a child' }] : scriptFile(args[0], shellInput, 'in this shell');
  if (name === 'eval') return [{ runs: join(args.slice(args[0]?.text === '--' ? 1 : 0)), how: 'in this shell' }];
  if (name === 'trap') return readOptions(args).operands.slice(0, -1).slice(0, 1).map(later);
  if (name === 'alias') return args.filter(({ shape }) => shape.includes('=')).map(aliasBody);
  const renamed = programRenamedBy(name, args);
  if (renamed) return [later(join([renamed, literal('"$@"')]))];
  if (name === 'find') return wrappedByFind(args);
  const moduleWords = /^(python|pypy|py)[\d.]*$/.test(name) ? pythonModuleIn(args) : undefined;
  if (moduleWords) return [{ runs: moduleWords, how: 'as a child' }];
  const shownInput = input === UNSEEN ? piped : input;
  const code = INTERPRETER.test(name) ? codeIn(name, args, shownInput ?? input) : undefined;
  const inCode = code?.texts.flatMap((text) => wrappedByCode(name, text)) ?? [];
  if (code?.isAll) return inCode;
  if (name === 'sed' || name === 'gsed') return linesInSed(args).map(guess);
  if (isListed(name, TAKE_DATA)) {
    const texts = isListed(name, HAVE_LINE_OPTIONS) ? [...args, ...args.flatMap(valueWithinOption)] : [];
    return [...linesInOptions(args).map(guess), ...texts.filter(isPhrase).flatMap(wrappedByText)];
  }
  const wrapper = WRAPPERS.get(name);
  if (wrapper) return wrappedByTable(name, wrapper, args, shellInput);

  const readings = fromSubcommand(name, args).map((words) => withUsualSubcommand(name, words));
  const viaSubcommand = readings.flatMap((words) =>
    [1, 2].flatMap((length) => {
      const wrapper = WRAPPERS.get(`${name} ${join(words.slice(0, length)).shape}`);
      return wrapper && words.length >= length ? wrappedByTable(name, wrapper, words.slice(length), shellInput) : [];
    }),
  );
  if (viaSubcommand.length > 0)
    return readings.length === 1 ? viaSubcommand : viaSubcommand.map(({ runs }) => guess(runs));
  const known = SUBCOMMANDS.get(name);
  const imitations = readings.filter(([subcommand]) => isListed(subcommand?.shape ?? '', known?.imitates));
  if (imitations.length > 0) return imitations.map(guess);
  const configured = name === 'git' ? linesInGitSettings(args) : [];
  if (name === 'make')
    configured.push(...[...args, ...args.flatMap(valueWithinOption)].filter(isPhrase).map(unlessData));
  if (name === 'make' && shownInput) return [unlessData(edit(shownInput, (text) => text.replace(/^\t[@-]/gm, '')))];
  if (known && !readings.some((words) => known.mayRun?.test(join(words).shape))) return configured;
  const tails = isTail ? [] : [...tailsOf(args), ...withEntrypoint(args)];
  // Git comes this far only with a subcommand that takes a line.
  if (isListed(name.toLowerCase(), `${TAKE_LINES} git`) || isComputed(baseName(program))) {
    const lines = args.filter((word) => isPhrase(word) || (word === args.at(-1) && isComputed(word)));
    const guesses = [...tails, ...lines, ...args.flatMap(valueWithinOption)];
    if (name === 'git' && args.some(({ shape }) => shape === 'for-each-repo'))
      guesses.push(...tails.map((tail) => [program, ...tail]));
    if (name === 'parallel') guesses.push(...tailsOf(templateOfParallel(args)));
    if (input && (input !== UNSEEN || (lines.length === 0 && mayRunItsInput(name, args)))) guesses.push(input);
    return [...configured, ...guesses.map(guess)];
  }
  // Any word of a sentence would pass for a program that we do not know.
  if (isTail || (mayBeData && !known)) return inCode;
  const texts = [...args, ...args.flatMap(valueWithinOption), ...(shownInput ? [shownInput] : [])].filter(isPhrase);
  const isNames = isListed(args[0]?.shape ?? '', TAKE_NAMES);
  return [
    ...inCode,
    ...tails.slice(0, isNames ? 1 : undefined).map(guess),
    ...texts.filter(({ shape }) => !shape.startsWith(ANY_TEXT)).flatMap(wrappedByText),
  ];
}

/** The lines that a command puts into the environment, for some program to run. */
export function linesInVariables(assignments: Word[], program: Word, args: Word[]): Wrapped[] {
  const name = baseName(program).shape;
  const takesVariables = WRAPPERS.has(name) || isListed(name, 'export declare typeset make');
  return [...assignments, ...(takesVariables ? args : [])]
    .filter(({ shape }) => COMMAND_VARIABLE.test(shape))
    .flatMap(valueWithinOption)
    .map(unlessData);
}

function linesInOptions(args: Word[]): Word[] {
  return args.flatMap((word, index) => {
    if (!COMMAND_OPTION.test(word.shape)) return [];
    return word.shape.includes('=') ? edit(word, (text) => text.replace(COMMAND_OPTION, '')) : (args[index + 1] ?? []);
  });
}

const isPhrase = ({ shape }: Word): boolean => /[\s;&|]/.test(shape);

function wrappedByCode(name: string, code: Word): Wrapped[] {
  // An operand of awk that is computed is as a rule a file.
  if (name.endsWith('awk') && code.shape === ANY_TEXT) return [];
  const { started, mentioned } = linesInCode(name, code);
  return [...started.map(guess), ...mentioned.map(unlessData)];
}

/** Text for a program that we do not know may be a line, or hold one in that program's own language. */
function wrappedByText(text: Word): Wrapped[] {
  const { started, mentioned } = /\w\(/.test(text.shape) ? linesInCode('', text) : { started: [], mentioned: [] };
  const escaped = [...text.shape.matchAll(SHELL_ESCAPE)].slice(0, MAX_TAILS).map(([, line = '']) => literal(line));
  return [text, ...escaped, ...started, ...mentioned].map(unlessData);
}

/** A script that the line itself has written is as plain to see as a here-document. */
export function linesInWrittenScripts(program: Word, args: Word[], { line }: Scope): Wrapped[] {
  const name = baseName(program).shape;
  const isInterpreter = INTERPRETER.test(name);
  // A shell hands a script with a dot or a slash in its name on as a program.
  const operands = isListed(name, `${SHELLS} source .`) ? args.filter((word) => !isScript(word)) : [];
  return (isInterpreter ? args : [program, ...operands]).flatMap((file) => {
    const text = line.writtenTexts.get(baseName(file).text);
    if (!text || (file === program && !isScript(program))) return [];
    // One reading is enough, since what is only possible may also repeat.
    line.writtenTexts.delete(baseName(file).text);
    const language = isInterpreter ? name : /^#!.*[/ ](\w+)\n/.exec(text.shape)?.[1];
    return language && INTERPRETER.test(language) ? wrappedByCode(language, text) : [unlessData(text)];
  });
}

/** The module of `-m NAME`, `-mNAME` or `-Im NAME`, with its arguments. */
function pythonModuleIn(args: Word[]): Word[] | undefined {
  const option = /^-[bBdEiIOPqsSuv]*m/;
  const index = args.findIndex(({ shape }) => option.test(shape));
  const word = args[index];
  const { options, operands } = readOptions(args.slice(0, index), '-W -X -c');
  if (!word || operands.length > 0 || options.has('-c')) return undefined;
  const name = edit(word, (text) => text.replace(option, ''));
  return [...(name.shape === '' ? [] : [name]), ...args.slice(index + 1)];
}

/** The `LINE` of `--exec=LINE`, `-xLINE` or `ProxyCommand=LINE`. */
function valueWithinOption(word: Word): Word[] {
  const options = [/^[\w.-]+=(?=.)/, /^-[a-z](?=\S.*\s)/i].filter((option) => option.test(word.shape));
  return options.map((option) => edit(word, (text) => text.replace(option, '')));
}

/** The image stands between `--entrypoint PROGRAM` and that program's arguments. */
function withEntrypoint(args: Word[]): Word[][] {
  const index = args.findIndex(({ shape }) => /^--entrypoint(=|$)/.test(shape));
  const [option, ...rest] = index === -1 ? [] : args.slice(index, index + MAX_TAILS);
  const program = option && (valueWithinOption(option)[0] ?? rest.shift());
  return program ? rest.map((_word, image) => [program, ...rest.slice(image + 1)]) : [];
}

/** GNU parallel puts each of its inputs in the place of `{}`, or else at the end. */
function templateOfParallel(args: Word[]): Word[] {
  const end = args.findIndex(({ shape }) => shape.startsWith(':::'));
  return [...withPlaceholder(end === -1 ? args : args.slice(0, end), '{}'), UNSEEN];
}

/** With no command among its arguments, such a program reads commands from a pipe, as a shell does. */
function mayRunItsInput(name: string, args: Word[]): boolean {
  return name === 'ssh' ? readOptions(args, SSH_VALUED).operands.length < 2 : isListed(name.toLowerCase(), TAKE_LINES);
}

/** `-c alias.NAME=…` or `git config` makes a subcommand, and a setting such as `core.pager` is a line. */
function linesInGitSettings(args: Word[]): Wrapped[] {
  const { operands } = readOptions(args, SUBCOMMANDS.get('git')?.valued);
  const settings = args
    .slice(0, args.length - operands.length)
    .filter((_word, index) => args[index - 1]?.shape === '-c');
  const [key, stored] = operands.slice(-2);
  if (operands[0]?.shape === 'config' && key && stored) settings.push(edit(stored, (text) => `${key.text}=${text}`));
  return settings.flatMap((setting) => {
    const [value] = valueWithinOption(setting);
    if (!value || !/^alias\.|(command|cmd|editor|pager|helper|program|fsmonitor)=/i.test(setting.shape)) return [];
    const line = edit(value, (text) => text.replace(/^!/, ''));
    if (!/^alias\./i.test(setting.shape)) return guess(line);
    return guess(join([...(value.shape.startsWith('!') ? [] : [literal('git')]), line, literal('"$@"')]));
  });
}

const guess = (runs: Word[] | Word): Wrapped => ({ runs, how: 'perhaps' });
const unlessData = (runs: Word): Wrapped => ({ runs, how: 'if it is no data' });
const later = (runs: Word): Wrapped => ({ runs, how: 'later' });
/** An alias gets the arguments of whatever uses it. */
const aliasBody = (word: Word): Wrapped => later(edit(word, (text) => `${text.slice(text.indexOf('=') + 1)} "$@"`));

/** The installed program that gets another name, which works as an alias does. */
function programRenamedBy(name: string, args: Word[]): Word | undefined {
  if (name !== 'hash' && !isListed(name, COPY_FILES)) return undefined;
  const [source, target] = args.filter(({ shape }) => !shape.startsWith('-')).slice(-2);
  const [, inFolder, lookedUp] = INSTALLED_PROGRAM.exec(source?.text ?? '') ?? [];
  const program = inFolder ?? lookedUp;
  const keepsName = !target || ['', '.', 'bin', program].includes(baseName(target).text);
  return program && !keepsName ? literal(program) : undefined;
}

/** Each end of the arguments that starts with what could be a program: no option, phrase, setting or data file. */
function tailsOf(args: Word[]): Word[][] {
  const couldBeProgram = (word: Word): boolean =>
    !/^(-|$)|[\s=]|\.(?!(exe|cmd|bat|sh)$)[a-z]+$/.test(word.shape) && !isComputed(baseName(word));
  return args.slice(0, MAX_TAILS).flatMap((word, index) => (couldBeProgram(word) ? [args.slice(index)] : []));
}

function wrappedByShell(args: Word[], input: Word): Wrapped[] {
  const { names, runsNothing, settings, operands } = readShellOptions(args, DEFAULT_SETTINGS);
  if (names.has('--help') || names.has('--version')) return [];
  const how = runsNothing ? 'zero or more times' : 'as a child';
  const [first] = operands;
  if (names.has('c') || names.has('--command')) return first ? [{ runs: first, how, settings }] : [];
  if (!first || names.has('s'))
    return [
      { runs: input, how, settings },
      ...(input.file && isScript(input.file) ? [guess([input.file, ...operands])] : []),
    ];
  // A computed word that has more after it may be `-c`.
  if (mayVanish(first) && operands.length > 1) return [{ runs: UNSEEN, how }];
  // To fish, `-C` gives a line to run first.
  if (isPhrase(first) && names.has('C')) return [guess(first)];
  if (isScript(first)) return [{ runs: operands, how }];
  return scriptFile(first, input, how).map((wrapped) => ({ ...wrapped, settings }));
}

function isScript(file: Word | undefined): boolean {
  return file !== undefined && !isComputed(baseName(file)) && /^(?!\/dev\/).*[./]/.test(file.shape);
}

/** A script is not looked into, unless its file only stands for a pipe. */
function scriptFile(file: Word | undefined, input: Word, how: Manner): Wrapped[] {
  if (file?.shape === '/dev/stdin') return [{ runs: input, how }];
  return file?.shape.startsWith('/dev/fd/') ? [{ runs: UNSEEN, how }] : [];
}

function wrappedByFind(args: Word[]): Wrapped[] {
  const commands: Word[][] = [];
  let current: Word[] | undefined;
  for (const word of args) {
    if (!current) {
      current = isListed(word.shape, '-exec -execdir -ok -okdir') ? [] : undefined;
      if (current) commands.push(current);
    } else if (word.shape === ';' || (word.shape === '+' && current.at(-1)?.shape === '{}')) current = undefined;
    else current.push(word);
  }
  return commands.map((words) => ({ runs: withPlaceholder(words, '{}'), how: 'zero or more times' }));
}

function withPlaceholder(words: Word[], placeholder: string): Word[] {
  return words.map((word) => edit(word, (text) => text.replaceAll(placeholder, ANY_TEXT)));
}

function wrappedByTable(name: string, wrapper: Wrapper, args: Word[], input: Word): Wrapped[] {
  // A program's own options may also follow its subcommand, as in `poetry run -C test pytest`.
  const valued = [wrapper.valued, wrapper.line, SUBCOMMANDS.get(name)?.valued].join(' ');
  const from = wrapper.needsDashes ? args.findIndex(({ shape }) => shape === '--') : 0;
  if (from === -1) return [];
  const { options, operands } = readOptions(args.slice(from), valued);
  // `su USER -c LINE` and `flock FILE -c LINE` have more options after their first operand.
  const isSu = name === 'su' || (name === 'runuser' && !options.has('-u'));
  const second = readOptions(operands.slice(isSu ? 1 : (wrapper.skips ?? 0)), valued);
  const valueOfAny = (list?: string): Word | undefined =>
    [...options, ...second.options].find(([option]) => isListed(option, list))?.[1];
  if (valueOfAny(`--help --version ${wrapper.inert ?? ''}`)) return [];

  let { how = 'as a child' } = wrapper;
  if (valueOfAny(wrapper.waits)) how = 'as a child';
  if (valueOfAny(wrapper.detaches)) how = 'detached';
  if (valueOfAny(wrapper.mayGiveUp)) how = 'zero or more times';

  const line = valueOfAny(wrapper.line);
  if (line) return [{ runs: isListed(name, 'env pnpm') ? join([line, ...second.operands]) : line, how }];
  const start = second.operands.findIndex(({ shape }) => !/^\w+=/.test(shape));
  const [program, ...rest] = start === -1 || isSu ? [] : second.operands.slice(start);
  if (!program) return isSu || valueOfAny(wrapper.shell) ? [{ runs: input, how }] : [];
  if (name === 'watch')
    return [{ runs: valueOfAny('-x --exec') ? [program, ...rest] : join([program, ...rest]), how, mayRepeat: true }];
  if (name === 'xargs') {
    const placeholder = valueOfAny('-I -J -i --replace');
    const words = [program, ...rest];
    return [{ runs: placeholder ? withPlaceholder(words, placeholder.shape || '{}') : [...words, UNSEEN], how }];
  }
  // What looks like the program may be the value of an option that we do not know, as in `npx --loglevel info jest`.
  const mayBeValue =
    isListed(program.shape, TAKE_DATA) && /^--[\w-]+$/.test(args[args.indexOf(program) - 1]?.shape ?? '');
  const guesses = mayBeValue ? tailsOf(rest).slice(0, 1).map(guess) : [];
  // Package runners take a program with its version, as in `npx vitest@4`.
  return [{ runs: [edit(program, (text) => text.replace(/(?<=\w)@[\w.^~-]+$/, '')), ...rest], how }, ...guesses];
}
