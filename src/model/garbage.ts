/** The answer of the fault `garbage`. */
export const GARBAGE = 'This is no JSON, injected by agent-taps.';
