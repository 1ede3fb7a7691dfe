import { hasMask } from '../../../model/masks.js';
import { modeIdsOf } from '../../../protocol/acp.js';
import { asObject, asObjects, spell } from '../../../text/json.js';
import { getOrAdd } from '../../../text/lists.js';
import { excerpt } from '../../../text/text.js';
import { quote, quoteChoices } from '../message.js';
import type { Rule } from '../rule.js';

export const settingNotOffered = {
  id: 'setting-not-offered',
  level: 'warning',
  explanation: 'A mode or a config option was set to a value that the agent never listed.',
  sections: { acp: 'session-config-options' },
  needsEveryFrame: true,
  watchMessages() {
    // A list may change while a request is on its way, so whatever was ever listed counts.
    const sessions = new Map<string, { modes: Set<unknown>; options: Map<unknown, Set<unknown>> }>();
    return function* ({ kind, method, params, session, result, update }) {
      if (session === undefined) return;
      const { modes, options } = getOrAdd(sessions, session, () => ({ modes: new Set(), options: new Map() }));

      for (const id of modeIdsOf(result ?? {})) modes.add(id);
      const { currentModeId } = result ? asObject(result.modes) : update;
      if (isOutside(currentModeId, modes)) {
        const message = `the agent is in the mode ${quote(currentModeId)}; it listed ${quoteChoices(modes)}`;
        yield { message, section: 'v1/session-modes' };
      }
      for (const option of asObjects((result ?? update).configOptions)) {
        const id = option.configId ?? option.id;
        const values = getOrAdd(options, id, () => new Set());
        for (const choice of asObjects(option.options))
          for (const { value } of choice.options ? asObjects(choice.options) : [choice]) values.add(value);
        if (isOutside(option.currentValue, values))
          yield `the agent gave ${excerpt(spell(id), 40)} the value ${quote(option.currentValue)}; it listed ${quoteChoices(values)}`;
      }

      if (kind === 'request' && method === 'session/set_mode' && isOutside(params.modeId, modes)) {
        const message = `the client set the mode ${quote(params.modeId)}; the agent listed ${quoteChoices(modes)}`;
        yield { message, section: 'v1/session-modes' };
      }
      if (kind !== 'request' || method !== 'session/set_config_option') return;
      const { configId, value } = params;
      const values = options.get(configId);
      if (isOutside(configId, options))
        yield `the client set the option ${quote(configId)}; the agent listed ${quoteChoices(options.keys())}`;
      else if (values && isOutside(value, values))
        yield `the client set ${excerpt(spell(configId), 40)} to ${quote(value)}; the agent listed ${quoteChoices(values)}`;
    };
  },
} as const satisfies Rule;

/** With no list, nothing is known of what is allowed. */
function isOutside(value: unknown, listed: Set<unknown> | Map<unknown, unknown>): boolean {
  return typeof value === 'string' && listed.size > 0 && !listed.has(value) && !hasMask(value);
}
