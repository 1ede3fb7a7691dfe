export const EXIT = { pass: 0, fail: 1, unusable: 2, 'cannot-tell': 3 } as const;
