import { transform } from 'esbuild';

/** Shortens a bundle. Top-level names stay, for the stack traces in bug reports. @param {string} source */
export async function quickToParse(source) {
  // V8 checks each Unicode class of a RegExp literal while it parses, which takes milliseconds. So those become calls.
  const supported = { 'regexp-unicode-property-escapes': false };
  const { code } = await transform(source, { minify: true, lineLimit: 200, target: 'node20', supported });
  // esbuild leaves other characters than ASCII in a RegExp, and one of them doubles the size of the file in memory.
  return code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
