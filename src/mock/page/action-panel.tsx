import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { excerpt, printable } from '../../text/text.js';
import { type Action, actionsOf, type Field, FORMS } from '../forms.js';
import type { SessionState } from '../state.js';
import { onFields, onlyFirstClick, useSending } from './sending.js';
import { type PanelProps, TargetName } from './target.js';

export function ActionPanel({ session, state: { client, unoffered } }: PanelProps): JSX.Element {
  const [chosen, setChosen] = useState<Action>('message');
  const { send, problem, setProblem } = useSending();
  const actions = actionsOf(client?.version ?? 1);
  const shown = actions.includes(chosen) ? chosen : 'message';
  const isOffered = !client || !unoffered.includes(shown);
  const show = (action: Action): void => {
    setChosen(action);
    setProblem(null);
  };
  return (
    <section aria-label="Actions">
      <div class="line">
        <h2>Send</h2>
        <span class="muted end">Ctrl+Enter</span>
      </div>
      <div class="choices">
        {actions.map((action) => (
          <button key={action} type="button" aria-pressed={action === shown} onClick={() => show(action)}>
            {FORMS[action].tab}
          </button>
        ))}
      </div>
      {/* Every form stays in the page, so that what was typed survives a look at another. */}
      {actions.map((action) => (
        <form
          key={action}
          aria-label={FORMS[action].tab}
          hidden={action !== shown}
          onSubmit={onFields((fields) => send('act', { session: session?.id, action, fields }))}
          onKeyDown={submitOnControlEnter}
        >
          {FORMS[action].fields.map((field) => (
            <Input key={field.name} id={`${action}-${field.name}`} field={field} session={session} />
          ))}
          <div class="line">
            {/* A double click must not run a command twice. */}
            <button
              type="submit"
              class="primary"
              disabled={!session || session.closed || !isOffered}
              onClick={FORMS[action].needs ? onlyFirstClick() : undefined}
            >
              {FORMS[action].submit}
            </button>
            {isOffered ? <TargetName session={session} /> : <span class="muted">The client does not offer this.</span>}
          </div>
        </form>
      ))}
      {problem}
      {session?.commands.map(({ number, line, status }) => (
        <div key={number} class="line">
          <span class="badge warn">{status}</span>
          <Line as="code" class="clip grow" text={line} />
          <button type="button" onClick={onlyFirstClick(() => send('kill', { session: session.id, command: number }))}>
            Kill
          </button>
        </div>
      ))}
    </section>
  );
}

interface InputProps {
  id: string;
  field: Field;
  session: SessionState | undefined;
}

function Input({ id, field, session }: InputProps): JSX.Element {
  const { name, label, input, hint, optional, half } = field;
  const shared = { id, name, required: !optional && input !== 'calls or new' };
  // A choice is forgotten when what it was made for has changed.
  const scope = Array.isArray(input) ? '' : `${session?.id} ${input === 'modes' ? session?.mode : ''}`;
  return (
    <div class={half ? 'field half' : 'field'}>
      <label for={id}>{label}</label>
      {input === undefined && <input {...shared} placeholder={hint} autocomplete="off" spellcheck={false} />}
      {input === 'lines' && <textarea {...shared} placeholder={hint} rows={4} spellcheck={false} />}
      {input !== undefined && input !== 'lines' && (
        <Choice key={scope} {...shared} choices={choicesOf(input, session)} />
      )}
    </div>
  );
}

type Choices = [value: string, label: string][];

/**
 * A list to choose from. It shows the first choice until the user makes one, which then stays however the list grows.
 */
function Choice({
  choices,
  ...shared
}: {
  choices: Choices;
  id: string;
  name: string;
  required: boolean;
}): JSX.Element {
  const [chosen, setChosen] = useState<string>();
  return (
    <select
      {...shared}
      value={chosen ?? choices[0]?.[0]}
      onChange={({ currentTarget }) => setChosen(currentTarget.value)}
    >
      {choices.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

function choicesOf(input: Field['input'], session: SessionState | undefined): Choices {
  if (Array.isArray(input)) return input.map((choice) => [choice, choice]);
  if (!session) return [];
  if (input === 'modes') return [...new Set([session.mode, ...session.modes])].map((mode) => [mode, printable(mode)]);
  const calls: Choices = session.toolCalls.map(({ id, title, status }) => [
    id,
    [title, status, id]
      .filter(Boolean)
      .map((part) => excerpt(part, 40))
      .join(' · '),
  ]);
  return input === 'calls' ? calls : [['', 'a new one'], ...calls];
}

function submitOnControlEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}
