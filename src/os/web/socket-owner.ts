import { execFile } from 'node:child_process';
import type { Socket } from 'node:net';
import { release } from 'node:os';
import { readProc } from '../proc.js';

/** These are 127.0.0.1, the same address within IPv6, and ::1, as the socket tables of Linux spell them. */
const TABLE_ADDRESSES: Record<string, string[]> = {
  '127.0.0.1': ['0100007F', '0000000000000000FFFF00000100007F'],
  '::1': ['00000000000000000000000001000000'],
};
const LSOF_TIMEOUT_MS = 10_000;

export type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

/**
 * Whether another user of this machine opened a loopback connection to us. A browser is handed its address on a command
 * line, which all users can read. On Windows they cannot.
 */
export async function isFromAnotherUser(socket: Ends): Promise<boolean> {
  const { localAddress, localPort, remoteAddress, remotePort } = socket;
  const ends = { localAddress, localPort, remoteAddress, remotePort };
  const uid = process.getuid?.();
  if (uid === undefined) return false;
  // Root can read the database anyway, and runs the relay of WSL. Under sudo, the browser is still the user's own.
  const users = [uid, 0, ...(uid === 0 && process.env.SUDO_UID ? [Number(process.env.SUDO_UID)] : [])];
  if (process.platform !== 'linux') return isStrangerInListing(await listSockets(ends, users), ends);
  const tables = ['net/tcp', 'net/tcp6'].map(readProc);
  return isStrangerInTable(tables.join('\n'), ends, users, /microsoft/i.test(release()));
}

/** Under WSL, a connection from Windows may have no socket of its own in the table. */
export function isStrangerInTable(table: string, ends: Ends, users: number[], isWsl: boolean): boolean {
  const spellings = (address = '', port = 0): string[] =>
    (TABLE_ADDRESSES[address] ?? []).map((hex) => `${hex}:${port.toString(16).toUpperCase().padStart(4, '0')}`);
  const ours = spellings(ends.localAddress, ends.localPort);
  const theirs = spellings(ends.remoteAddress, ends.remotePort);
  // Any user may send from another loopback address, and no browser does.
  if (theirs.length === 0) return true;

  const sockets = table.split('\n').map((line) => {
    const { 1: from = '', 2: to = '', 7: uid, 9: inode } = line.trim().split(/\s+/);
    return { from, to, uid: Number(uid), inode };
  });
  // A table that lacks even our own socket says nothing.
  if (!sockets.some(({ from }) => ours.includes(from))) return false;
  const client = sockets.find(({ from, to }) => theirs.includes(from) && ours.includes(to));
  // A socket that was closed has no inode, and is listed as root's.
  return client ? client.inode === '0' || !users.includes(client.uid) : !isWsl;
}

/** What `lsof` says of these users' sockets on our port. Empty where it cannot be run. */
export function listSockets({ localPort }: Ends, users: number[]): Promise<string> {
  const args = ['-nPw', '-Fn', '-a', `-iTCP:${localPort}`, '-u', users.join()];
  const program = process.platform === 'darwin' ? '/usr/sbin/lsof' : 'lsof';
  return new Promise((resolve) => execFile(program, args, { timeout: LSOF_TIMEOUT_MS }, (_error, out) => resolve(out)));
}

/** A listing that lacks even our own socket says nothing. */
export function isStrangerInListing(listing: string, ends: Ends): boolean {
  const spelling = (address = '', port = 0): string => `${address.includes(':') ? `[${address}]` : address}:${port}`;
  const ours = spelling(ends.localAddress, ends.localPort);
  const names = listing.split('\n');
  return names.includes(`n${ours}`) && !names.includes(`n${spelling(ends.remoteAddress, ends.remotePort)}->${ours}`);
}
