import type { McpServer, PermissionOption } from '@agentclientprotocol/sdk';
import type { Terminals } from './terminals.js';

/** A session config option. Null `values` are true and false. */
export interface Setting {
  id: string;
  isMode: boolean;
  values: string[] | null;
}

export interface OpenedSession {
  id: string;
  /** The modes that v1 lists apart. A mode can also be a setting. */
  modes: string[];
  settings: Setting[];
}

/** What the two versions of ACP do alike, in words of their own. */
export interface Dialect {
  authMethods: { id: string; needsTerminal: boolean }[];
  /** The kinds of server that the agent takes. */
  transports: Record<string, boolean>;
  /** Resolves when the agent's output has ended. */
  closed: Promise<void>;
  signIn(methodId: string): Promise<unknown>;
  openSession(cwd: string, servers: McpServer[]): Promise<OpenedSession>;
  closeSession(sessionId: string): Promise<unknown>;
  setMode(sessionId: string, modeId: string): Promise<unknown>;
  /** Returns all settings, since one may change the others. */
  set(sessionId: string, configId: string, value: string | boolean): Promise<Setting[]>;
  /** In v2 this resolves before the turn ends. */
  prompt(sessionId: string, text: string): Promise<unknown>;
  cancel(sessionId: string): Promise<void>;
}

export interface PermissionQuestion {
  sessionId: string;
  toolCallId: string | null;
  title: string | null;
  /** v2 can say that the subject is a shell command. */
  command: string | null;
  options: PermissionOption[];
}

export type PermissionOutcome = { outcome: 'selected'; optionId: string } | { outcome: 'cancelled' };

/** What the agent may ask of us. */
export interface Services {
  permission(question: PermissionQuestion, signal: AbortSignal): Promise<PermissionOutcome>;
  workspace(): string;
  terminals: Terminals;
}
