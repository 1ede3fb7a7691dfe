import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

/** From public notes; we have no capture of it. */
export const CURSOR: Profile = {
  ...GENERIC,
  recognises: (name, authMethods) => /^cursor([ -]agent)?$/i.test(name) || authMethods.includes('cursor_login'),
  closesRefusedCallAs: () => 'completed',
};
