import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

/** Kilo began as a fork of OpenCode. It has tools of its own with an underscore, so its names are read as any agent's. */
export const KILO: Profile = {
  ...GENERIC,
  recognises: (name) => /^kilo$/i.test(name),
  writesBesideEditor: true,
};
