import type { ContentBlock } from '@agentclientprotocol/sdk';
import { asArray, asObject, asString, type JsonObject } from '../../text/json.js';
import type { Entry, MessageEntry } from '../session.js';
import { entryAt, type Moment } from './moment.js';

type Role = MessageEntry['role'];

const UPDATES = new Map<unknown, Role>([
  ['user_message', 'user'],
  ['user_message_chunk', 'user'],
  ['agent_message', 'agent'],
  ['agent_message_chunk', 'agent'],
  ['agent_thought', 'thought'],
  ['agent_thought_chunk', 'thought'],
]);

/** Folds the chunks of one session into messages. */
export class Messages {
  readonly #entries: Entry[];
  readonly #byId = new Map<string, MessageEntry>();
  /** The message that a chunk with no id continues. */
  #latest: MessageEntry | undefined;
  #prompt: MessageEntry | undefined;

  constructor(entries: Entry[]) {
    this.#entries = entries;
  }

  prompted(params: JsonObject, moment: Moment): void {
    this.#prompt = this.#start('user', params, moment);
    for (const block of asArray(params.prompt)) appendBlock(this.#prompt, block);
    this.#latest = undefined;
  }

  /** Something else has happened, so the next chunk starts a new message. */
  interrupt(): void {
    this.#latest = undefined;
  }

  /** Returns false if the update is no message. */
  update(update: JsonObject, moment: Moment): boolean {
    const role = UPDATES.get(update.sessionUpdate);
    if (!role) return false;
    const isChunk = String(update.sessionUpdate).endsWith('_chunk');
    const blocks = isChunk ? [update.content] : asArray(update.content);
    if (role === 'user' && this.#echoesPrompt(blocks, moment)) return true;

    const message = this.#find(role, update, moment);
    if (!isChunk && update.content !== undefined) Object.assign(message, { content: [], text: '' });
    for (const block of blocks) appendBlock(message, block);
    return true;
  }

  #echoesPrompt(blocks: unknown[], { turn, replayed }: Moment): boolean {
    const prompt = this.#prompt;
    if (replayed || !prompt || prompt.turn !== turn?.number) return false;
    return blocks.every((block) => prompt.text.includes(asString(asObject(block).text) ?? ''));
  }

  #find(role: Role, update: JsonObject, moment: Moment): MessageEntry {
    const id = asString(update.messageId);
    // Some agents number their messages anew in each turn.
    const key = id === undefined ? undefined : `${role} ${moment.replayed} ${id}`;
    const known = key === undefined ? this.#latest : this.#byId.get(key);
    const sameTurn = known?.turn === (moment.turn?.number ?? null) || (key !== undefined && moment.version >= 2);
    const continues = known?.role === role && known.replayed === moment.replayed && sameTurn;
    this.#latest = continues ? known : this.#start(role, update, moment);
    if (key !== undefined) this.#byId.set(key, this.#latest);
    return this.#latest;
  }

  #start(role: Role, fields: JsonObject, moment: Moment): MessageEntry {
    const message: MessageEntry = { kind: 'message', ...entryAt(moment, fields), role, content: [], text: '' };
    this.#entries.push(message);
    return message;
  }
}

function appendBlock(message: MessageEntry, value: unknown): void {
  const block = asObject(value);
  const text = block.type === 'text' ? asString(block.text) : undefined;
  const last = message.content.at(-1);
  if (text === undefined) message.content.push(block as ContentBlock);
  else if (last?.type === 'text') last.text += text;
  else message.content.push({ ...block, type: 'text', text });
  message.text += text ?? '';
}
