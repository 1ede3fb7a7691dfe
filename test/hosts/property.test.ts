import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { expect, test } from 'vitest';
import { parse as parseYaml, stringify as stringifyYaml } from 'yaml';
import { edit, tapStart } from './support.js';

const PROGRAMS = [
  'npx',
  '/opt/My Tools/run',
  'C:\\Program Files\\x.exe',
  '$' + '{HOME}/bin/x',
  'a,b',
  "it's",
  'é😀',
  'a#b',
];
const WORDS = ['-y', '--', '', ' ', '"', '// no', '/* no */', '# no', '],', 'a: b', 'two\nlines', 'null', '80', '\\'];
const NAMES = ['a', 'b.c', 'two words', 'é', 'args', 'command', 'env', '-x', '1'];

const entry = fc.record({
  program: fc.constantFrom(...PROGRAMS),
  args: fc.option(fc.array(fc.constantFrom(...WORDS, ...PROGRAMS), { maxLength: 4 }), { nil: undefined, freq: 3 }),
  order: fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
  hasOther: fc.boolean(),
});
const entries = fc.uniqueArray(fc.tuple(fc.constantFrom(...NAMES), entry), {
  selector: ([name]) => name,
  minLength: 1,
  maxLength: 3,
});

/** Each writer lays a value out with every choice left to `pick`. */
function json(value, pick) {
  const gap = () => pick('', '', ' ', '\n', '\n\t', '\n    ', ' /* a, ] */ ', ' // "b", }\n  ');
  const join = (parts) =>
    parts.map((part) => gap() + part + gap()).join() + (parts.length ? pick('', ',') : '') + gap();
  if (Array.isArray(value)) return `[${join(value.map((item) => json(item, pick)))}]`;
  if (typeof value === 'string') return pick(JSON.stringify(value), JSON.stringify(value).replaceAll('/', '\\/'));
  if (value === null || typeof value !== 'object') return String(value);
  return `{${join(Object.entries(value).map(([key, member]) => `"${key}"${gap()}:${gap()}${json(member, pick)}`))}}`;
}

function toml({ mcp_servers: servers }, pick) {
  const text = (word) => pick(JSON.stringify(word), ...(/['\n]/.test(word) ? [] : [`'${word}'`, `'''${word}'''`]));
  const key = (name) => pick(`"${name}"`, `'${name}'`, ...(/^[\w-]+$/.test(name) ? [name, name] : []));
  const gap = () => pick('', '', ' ', '\n  ', ' # a, ]\n\t');
  const list = (words) =>
    `[${words.map((word) => gap() + text(word) + gap()).join()}${words.length ? pick('', ',') : ''}${gap()}]`;
  const pairs = (fields) =>
    Object.entries(fields).map(
      ([name, to]) => key(name) + pick('=', ' = ', '\t= ') + (Array.isArray(to) ? list(to) : text(to)),
    );
  const line = (content) => pick('', '  ') + content + pick('\n', '\n\n', ' # c = 1\n', '\n# d\n');
  const [loose, headed] = [[], []];
  for (const [name, fields] of Object.entries(servers)) {
    const form = pick('header', 'dotted', 'inline');
    if (form === 'header') headed.push(`[mcp_servers.${key(name)}]`, ...pairs(fields));
    else if (form === 'inline') loose.push(`${key(name)} = {${pick('', ' ')}${pairs(fields).join(pick(',', ', '))} }`);
    else loose.push(...pairs(fields).map((pair) => key(name) + pick('.', ' . ') + pair));
  }
  const top = pick(
    ['[mcp_servers]', ...loose],
    loose.map((pair) => `mcp_servers.${pair}`),
  );
  return [...top, ...headed].map(line).join('');
}

function yaml({ extensions }, pick) {
  const text = (word, inFlow) => {
    const mayBePlain = stringifyYaml(word) === `${word}\n` && !(inFlow && /[,[\]{}]|^-$/.test(word));
    const single = word.includes('\n') ? [] : [`'${word.replaceAll("'", "''")}'`];
    return pick(JSON.stringify(word), ...single, ...(mayBePlain ? [word, word] : []));
  };
  const end = () => pick('\n', '\n', '\n\n', ' # a, b\n', '\n# c: d\n');
  const step = pick('  ', '    ');
  const gap = () => pick('', ' ', `\n${step.repeat(3)}`, ` # e, ]\n${step.repeat(3)}`);
  const flow = (value) => {
    if (value === null) return pick('null', '~');
    if (!Array.isArray(value)) return text(value, true);
    return `[${value.map((word) => gap() + text(word, true)).join()}${value.length ? pick('', ',') : ''}${gap()}]`;
  };
  const block = (value) => {
    if (typeof value === 'string') return ` ${text(value)}${end()}`;
    if (!value?.length || pick(true, false)) return (value ? ` ${flow(value)}` : pick('', ' ~', ' null')) + end();
    const dash = `${step.repeat(pick(2, 3))}-${pick(' ', '   ')}`;
    return end() + value.map((word) => dash + text(word) + end()).join('');
  };
  const members = Object.entries(extensions).map(([name, fields]) => {
    const pairs = Object.entries(fields);
    const body = pick(false, false, true)
      ? ` {${pairs.map(([key, value]) => `${key}: ${flow(value)}`).join(', ')}}${end()}`
      : end() + pairs.map(([key, value]) => `${step}${step}${text(key)}:${block(value)}`).join('');
    return `${step}${text(name)}:${body}`;
  });
  return `${pick('', '---\n')}extensions:${end()}${members.join('')}`;
}

const plain = (value) => JSON.parse(JSON.stringify(value));
const split = (key) => (words) => ({ [key]: words[0], args: words.slice(1) });
const JSON_FORMAT = { file: 'c.json', write: json, parse: parseJsonc };
const FORMATS = {
  JSON: { ...JSON_FORMAT, section: 'mcpServers', launch: split('command'), hasNull: true },
  'JSON with one array': { ...JSON_FORMAT, section: 'mcp', launch: (command) => ({ command }) },
  TOML: {
    file: 'c.toml',
    write: toml,
    parse: (text) => getStaticTOMLValue(parseTOML(text)),
    section: 'mcp_servers',
    launch: split('command'),
  },
  YAML: { file: 'c.yaml', write: yaml, parse: parseYaml, section: 'extensions', launch: split('cmd'), hasNull: true },
};

test.each(Object.keys(FORMATS))(
  'in any layout of %s, wrap adds only the tap and unwrap gives back the bytes',
  (name) => {
    const { file, write, parse, section, launch, hasNull } = FORMATS[name];
    const check = (servers, choices) => {
      const pick = (...options) => options[choices.next().value % options.length];
      const [before, wanted] = [{}, {}];
      for (const [server, { program, args, order, hasOther }] of servers) {
        const words = [program, ...(args ?? [])];
        const fields = launch(words);
        if (!args && 'args' in fields) fields.args = hasNull ? pick(null, undefined, undefined) : undefined;
        const pairs = Object.entries(plain({ ...fields, cwd: hasOther ? '/tmp' : undefined }));
        before[server] = Object.fromEntries(order.map((index) => pairs[index]).filter(Boolean));
        const naming = server.startsWith('-') ? [`--name=${server}`] : ['--name', server];
        wanted[server] = { ...before[server], ...launch([...tapStart(), ...naming, '--', ...words]) };
      }
      const laidOut = write({ [section]: before }, pick).replaceAll('\n', pick('\n', '\r\n'));
      const original = pick('', '\ufeff') + pick(laidOut, laidOut.trimEnd());
      const parsed = (text) => plain(parse(text.replace('\ufeff', '')));
      expect(parsed(original)).toEqual({ [section]: before });

      // Told by its content, the YAML would be Goose's, which must see npx itself.
      const wrapped = edit('wrap', original, { file, host: 'gemini' });
      expect(wrapped.reasons, original).toEqual({});
      expect(parsed(wrapped.text)).toEqual({ [section]: wanted });
      if (original.includes('\r\n')) expect(wrapped.text).not.toMatch(/(?<!\r)\n/);
      expect(edit('unwrap', wrapped.text, { file }).text).toBe(original);
    };
    const runs = { seed: 4, numRuns: Number(process.env.PROPERTY_RUNS ?? 120) };
    fc.assert(fc.property(entries, fc.infiniteStream(fc.noBias(fc.nat(839))), check), runs);
  },
);
