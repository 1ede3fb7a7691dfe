import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import {
  type ReadTextFileRequest,
  type ReadTextFileResponse,
  RequestError,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import { realPath, statOf } from '../os/paths.js';

/** Where a path really leads, which must be within the workspace. Use the result, and never the path that was asked for. */
export function confine(workspace: string, path: string): string {
  const root = realPath(workspace);
  // The two are joined by hand, since `resolve` would take away a `..` together with the link before it.
  const real = realPath(isAbsolute(path) ? path : `${root}${sep}${path}`);
  const way = relative(root, real);
  // `realPath` gives up on a very long chain of links, and the rest of it could lead anywhere.
  if (way === '..' || way.startsWith(`..${sep}`) || isAbsolute(way) || realPath(real) !== real)
    throw RequestError.invalidParams(undefined, `${path} is outside the workspace ${workspace}`);
  return real;
}

export async function readTextFile(workspace: string, request: ReadTextFileRequest): Promise<ReadTextFileResponse> {
  const file = confineFile(workspace, request.path);
  if (!statOf(file)) throw RequestError.resourceNotFound(request.path);
  const lines = (await readFile(file, 'utf8')).split(/(?<=\n)/);
  const first = Math.max(0, (request.line ?? 1) - 1);
  return { content: lines.slice(first, first + (request.limit ?? lines.length)).join('') };
}

export async function writeTextFile(workspace: string, { path, content }: WriteTextFileRequest): Promise<void> {
  const file = confineFile(workspace, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content);
}

/** Opening a pipe would wait for ever. */
function confineFile(workspace: string, path: string): string {
  const file = confine(workspace, path);
  if (statOf(file)?.isFile() === false) throw RequestError.invalidParams(undefined, `${path} is not a file`);
  return file;
}
