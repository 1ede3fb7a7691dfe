import { statfsSync } from 'node:fs';

const MAX_RESERVE_BYTES = 64 * 1024 * 1024;

/**
 * How many bytes may still be written below a folder. A reserve is left for everyone else: 64 MiB, or a tenth of a
 * small disk. `share` is the part of that reserve to respect.
 */
export function spareBytes(folder: string, share = 1): number {
  try {
    const { bavail, blocks, bsize } = statfsSync(folder);
    // Some network and virtual file systems report no size.
    if (blocks === 0) return Number.POSITIVE_INFINITY;
    return bavail * bsize - share * Math.min(MAX_RESERVE_BYTES, (blocks * bsize) / 10);
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}
