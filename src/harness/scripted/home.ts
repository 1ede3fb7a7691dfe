import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { realPath } from '../../os/paths.js';

/** A home folder that has nothing of the user's, so that an agent finds no key, sign-in or setting. */
export interface ThrowAwayHome {
  /** The variables that lead a program to it. */
  env: Record<string, string>;
  remove(): void;
}

export function makeHome(files: Record<string, string>): ThrowAwayHome {
  const root = realPath(mkdtempSync(join(tmpdir(), 'agent-taps-home-')));
  const [home, temporary] = [join(root, 'home'), join(root, 'tmp')];
  const [roaming, local] = [join(home, 'AppData', 'Roaming'), join(home, 'AppData', 'Local')];
  const env: Record<string, string> =
    process.platform === 'win32'
      ? { HOME: home, USERPROFILE: home, APPDATA: roaming, LOCALAPPDATA: local, TEMP: temporary, TMP: temporary }
      : { HOME: home, TMPDIR: temporary };
  for (const folder of Object.values(env)) mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), content);
  }
  return { env, remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }) };
}
