import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

/** This profile is made from public notes. We have no capture of Cursor. */
export const CURSOR: Profile = {
  ...GENERIC,
  recognises: (name, authMethods) => /^cursor([ -]agent)?$/i.test(name) || authMethods.includes('cursor_login'),
  closesRefusedCallAs: () => 'completed',
};
