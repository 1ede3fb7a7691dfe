// Sorts files by what their formatters change. The first type that fits a path is its own.

const FILE_TYPES = [
  ['script', /\.[cm]?[jt]sx?$/],
  ['json', /\.jsonc?$/],
  ['c', /\.([ch](pp)?|cc|cs|java)$/],
  ['go', /\.go$/],
  ['rust', /\.rs$/],
  ['python', /\.py$/],
  ['shell', /\.(ba|z)?sh$/],
  ['docker', /Dockerfile$/i],
  ['yaml', /\.ya?ml$/],
  ['css', /\.(s?css|less)$/],
  ['html', /\.(html?|vue|svelte|astro)$/],
  ['markdown', /\.(mdx?|markdown)$/i],
  ['php', /\.php$/],
  ['likeRuby', /\.(rb|kts?|swift|scala|groovy|dart|lua|exs?|hs|ml)$/],
  ['likeSql', /(\.(sql|ps1|bat|cmd|cmake|f\d*)|CMakeLists\.txt)$/i],
  ['unformatted', /(\.([ct]sv|mk|env)|Makefile)$/i],
  ['anyLanguage', /\/[a-z][^./]*$/],
] as const;

/** A script is JavaScript or TypeScript. */
export type FileType = (typeof FILE_TYPES)[number][0] | 'other';

export function typeOf(path: string): FileType {
  return FILE_TYPES.find(([, files]) => files.test(path))?.[0] ?? 'other';
}
