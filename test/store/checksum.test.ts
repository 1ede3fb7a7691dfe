import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checksumOf } from '../../src/store/checksum.js';

test("the checksum is zlib's, for the first bytes of a process and for later ones", () => {
  const data = fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 40 }), fc.string({ unit: 'binary', minLength: 1 }));
  const sameAsZlib = fc.property(data, fc.nat(2 ** 32 - 1), (one, before) => {
    expect(checksumOf(one, before)).toBe(crc32(one, before));
  });
  fc.assert(sameAsZlib, { seed: 1, numRuns: 5000 });
});
