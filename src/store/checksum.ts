import { crc32 } from 'node:zlib';

/** The CRC-32 of some data, going on from that of what came before it. */
export function checksumOf(data: string | Uint8Array, before = 0): number {
  // For some empty buffers zlib gives 0, and forgets what came before.
  return data.length === 0 ? before : crc32(data, before);
}

export function checksumText(checksum: number): string {
  return checksum.toString(16).padStart(8, '0');
}
