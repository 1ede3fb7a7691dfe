const POLYNOMIAL = 0xedb88320;
const afterOneBit = (sum: number): number => (sum >>> 1) ^ (POLYNOMIAL & -(sum & 1));
const AFTER_FOUR_BITS = new Int32Array(16).map((_, bits) => afterOneBit(afterOneBit(afterOneBit(afterOneBit(bits)))));
const afterFourBits = (sum: number): number => (sum >>> 4) ^ (AFTER_FOUR_BITS[sum & 15] ?? 0);
const AFTER_A_BYTE = new Int32Array(256).map((_, byte) => afterFourBits(afterFourBits(byte)));

/** This many bytes cover a tap's start, or a short run. Loading `node:zlib` takes longer than summing them here. */
let bytesBeforeZlib = 32 * 1024;
let zlib: typeof import('node:zlib') | undefined;

/** The CRC-32 of some data, going on from that of what came before it. */
export function checksumOf(data: string | Uint8Array, before = 0): number {
  // For some empty buffers zlib gives 0, and forgets what came before.
  if (data.length === 0) return before;
  if (!zlib && data.length <= bytesBeforeZlib) {
    bytesBeforeZlib -= data.length;
    return ownCrc32(typeof data === 'string' ? Buffer.from(data) : data, before);
  }
  zlib ??= process.getBuiltinModule('node:zlib');
  return zlib.crc32(data, before);
}

function ownCrc32(bytes: Uint8Array, before: number): number {
  let sum = ~before;
  for (let at = 0; at < bytes.length; at++) sum = (sum >>> 8) ^ (AFTER_A_BYTE[(sum ^ (bytes[at] ?? 0)) & 255] ?? 0);
  return ~sum >>> 0;
}

export function checksumText(checksum: number): string {
  return checksum.toString(16).padStart(8, '0');
}
