import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { ACTIONS, type Action, type Field, FORMS } from '../forms.js';
import type { SessionState } from '../state.js';
import { onFields, useSending } from './sending.js';

interface Props {
  session: SessionState | undefined;
  unoffered: Action[];
}

export function ActionPanel({ session, unoffered }: Props): JSX.Element {
  const [shown, setShown] = useState<Action>('message');
  const { send, problem, setProblem } = useSending();
  const show = (action: Action): void => {
    setShown(action);
    setProblem(null);
  };
  return (
    <section aria-label="Actions">
      <h2>Send</h2>
      <div class="choices">
        {ACTIONS.map((action) => (
          <button key={action} type="button" aria-pressed={action === shown} onClick={() => show(action)}>
            {FORMS[action].tab}
          </button>
        ))}
      </div>
      {/* Every form stays in the page, so that what was typed survives a look at another. */}
      {ACTIONS.map((action) => (
        <form
          key={action}
          aria-label={FORMS[action].tab}
          hidden={action !== shown}
          onSubmit={onFields((fields) => send('act', { session: session?.id, action, fields }))}
          onKeyDown={submitOnControlEnter}
        >
          {FORMS[action].fields.map((field) => (
            <Input key={field.name} id={`${action}-${field.name}`} field={field} toolCalls={session?.toolCalls ?? []} />
          ))}
          <div class="line">
            <button type="submit" class="primary" disabled={!session || unoffered.includes(action)}>
              {FORMS[action].submit}
            </button>
            <span class="muted">{unoffered.includes(action) ? 'The client does not offer this.' : 'Ctrl+Enter'}</span>
          </div>
        </form>
      ))}
      {problem}
      {session?.terminals.map(({ id, command }) => (
        <div key={id} class="line">
          <span class="badge warn">running</span>
          <Line as="code" class="clip grow" text={command} />
          <button type="button" onClick={() => send('kill', { session: session.id, terminal: id })}>
            Kill
          </button>
        </div>
      ))}
    </section>
  );
}

function Input({ id, field, toolCalls }: { id: string; field: Field; toolCalls: string[] }): JSX.Element {
  const { name, label, input, hint, optional, half } = field;
  const shared = { id, name, required: !optional && input !== 'calls or new' };
  const choices = Array.isArray(input) ? input : toolCalls;
  return (
    <div class={half ? 'field half' : 'field'}>
      <label for={id}>{label}</label>
      {input === undefined && <input {...shared} placeholder={hint} autocomplete="off" spellcheck={false} />}
      {input === 'lines' && <textarea {...shared} placeholder={hint} rows={4} spellcheck={false} />}
      {input !== undefined && input !== 'lines' && (
        // A new tool call makes it a new list, so that the latest is the one chosen.
        <select {...shared} key={choices.length}>
          {input === 'calls or new' && <option value="">a new one</option>}
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      )}
    </div>
  );
}

function submitOnControlEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}
