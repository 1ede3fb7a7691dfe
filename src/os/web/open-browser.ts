/** Opens an address in `BROWSER`, else in the system's browser. Failure is silent: callers print the address too. */
export function openBrowser(url: string): void {
  const name = process.env.BROWSER;
  // The package is an ES module, and the taps are bundled as CommonJS.
  import('open').then(({ default: open }) => open(url, name ? { app: { name } } : {})).catch(() => {});
}
