import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../text/errors.js';

/** All that decides where the hosts keep their files. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export const VS_CODE_BUILDS = ['Code', 'Code - Insiders', 'VSCodium'];

export function thisMachine(): Machine {
  // `node:os` is loaded only here, so that a tap does not pay for it at its start.
  const home = process.getBuiltinModule('node:os').homedir();
  return { platform: process.platform, home, cwd: process.cwd(), env: process.env };
}

export function xdgConfig({ env, home }: Machine): string {
  return env.XDG_CONFIG_HOME || join(home, '.config');
}

/** Where desktop applications keep their settings. */
export function appData(machine: Machine): string {
  const { platform, env, home } = machine;
  if (platform === 'win32') return env.APPDATA || join(home, 'AppData/Roaming');
  return platform === 'darwin' ? join(home, 'Library/Application Support') : xdgConfig(machine);
}

/** The user folders of editors that are built on VS Code, each with those of its profiles. */
export function editorFolders(machine: Machine, editors: string[]): string[] {
  const folders = editors.map((editor) => join(appData(machine), editor, 'User'));
  return folders.flatMap((folder) => [folder, ...pathsInFolder(join(folder, 'profiles'))]);
}

/** A path in a folder that an administrator fills. `posix` serves each system that `others` does not name. */
export function systemPath({ platform, env }: Machine, posix: string, others: Partial<Record<string, string>>): string {
  const root = env.TAPS_SYSTEM_ROOT || (platform === 'win32' ? `${env.SystemDrive || 'C:'}\\` : '/');
  return join(root, others[platform] ?? posix);
}

/** The paths in a folder whose names match; none if it cannot be listed. */
export function pathsInFolder(folder: string, pattern = /./): string[] {
  const names = attempt(() => readdirSync(folder).sort()) ?? [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}
