import open from 'open';

/** Opens an address in `BROWSER`, else in the system's browser. Failure is silent: callers print the address too. */
export function openBrowser(url: string): void {
  const name = process.env.BROWSER;
  open(url, name ? { app: { name } } : {}).catch(() => {});
}
