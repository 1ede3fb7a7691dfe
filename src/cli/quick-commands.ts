/** Test suites run these again and again, so the build gives them one script, whose compiled code is kept. */
export const QUICK_COMMANDS = ['expect', 'check', 'calls', 'frames'];
