import { agentNameIn } from '../../protocol/acp.js';
import { asObjects, asString, type JsonObject } from '../../text/json.js';
import { CLAUDE } from './claude.js';
import { CLINE } from './cline.js';
import { CODEX } from './codex.js';
import { CURSOR } from './cursor.js';
import { GEMINI } from './gemini.js';
import { GENERIC } from './generic.js';
import { GOOSE } from './goose.js';
import { KILO } from './kilo.js';
import { KIMI } from './kimi.js';
import { OPENCODE } from './opencode.js';
import type { Profile } from './profile.js';
import { QWEN } from './qwen.js';

export const PROFILES = [CLAUDE, CLINE, CODEX, CURSOR, GEMINI, GOOSE, KILO, KIMI, OPENCODE, QWEN];

/** Chooses an agent's profile by its answer to `initialize`. */
export function profileOf(result: JsonObject): Profile {
  const methods = asObjects(result.authMethods).map(({ id, methodId }) => asString(id ?? methodId) ?? '');
  return PROFILES.find((profile) => profile.recognises(agentNameIn(result) ?? '', methods)) ?? GENERIC;
}
