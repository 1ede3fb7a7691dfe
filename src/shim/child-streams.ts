import type { ChildProcess } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { ChildPipes } from './pipes.js';
import { childInput, pipeSink, type Sink } from './sinks.js';
import { childOutput, type OpenSource, pipeSource } from './sources.js';

export interface ChildStreams {
  stdin: Sink;
  stdout: OpenSource;
  stderr: OpenSource;
}

/** Our ends of a child's streams: of the pipes that it was given, or else of Node's sockets. Undefined with no child. */
export function childStreams(child: ChildProcess | undefined, pipes: ChildPipes | undefined): ChildStreams | undefined {
  // While we hold the child's ends, its streams cannot end.
  for (const fd of pipes?.theirs ?? []) closeSync(fd);
  if (!child) return undefined;
  if (pipes) {
    const [stdin, stdout, stderr] = pipes.ours;
    return { stdin: pipeSink(stdin), stdout: pipeSource(stdout), stderr: pipeSource(stderr) };
  }
  const { stdin, stdout, stderr } = child;
  if (!stdin || !stdout || !stderr) return undefined;
  return { stdin: childInput(stdin), stdout: childOutput(stdout), stderr: childOutput(stderr) };
}
