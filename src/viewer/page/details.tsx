import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line, visible } from '../../os/web/page/text.js';
import type { Detail, Fact, Row, TextBlock } from '../api.js';
import { Blocks, Facts } from './blocks.js';
import { Cells, OWN_FRAME_COLUMNS } from './columns.js';
import { CloseButton, CopyButton } from './controls.js';
import { Findings, formatCount, Mark, toneOf } from './marks.js';
import { currentPlace, linkTo } from './place.js';
import { useAnswer } from './source.js';

const FIRST_LIMIT = 16_000;

/** All that is known of the selection. Long bodies are loaded in growing parts, on request. */
export function Details({ run, select, reading }: { run: string; select: string; reading: boolean }): JSX.Element {
  const [more, setMore] = useState({ select, limit: FIRST_LIMIT });
  const limit = more.select === select ? more.limit : FIRST_LIMIT;
  const { answer: detail, query, error } = useAnswer('detail', { run, select, limit });
  const onMore = (): void => setMore({ select, limit: limit * 8 });
  // This element is kept from one selection to the next, and so is the focus in it.
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void body.current?.scrollTo(0, 0), [detail?.row.id]);
  return (
    <>
      <header>
        <Line as="h2" class="clip" text={detail?.row.label ?? ''} />
        <Mark word={detail?.row.status} badge />
        <Mark word={detail?.row.call?.verdict} badge />
        <CloseButton />
      </header>
      <div ref={body} id="details" class="body" data-of={query?.select} tabIndex={-1}>
        {error && <p class="finding bad">{visible(error)}</p>}
        {detail === null && (
          <p class="empty">{reading ? 'Reading the run.' : `This run has no ${visible(select.replace('-', ' '))}.`}</p>
        )}
        {detail && <Body key={detail.row.id} detail={detail} onMore={onMore} />}
      </div>
    </>
  );
}

function Body({ detail, onMore }: { detail: Detail; onMore(): void }): JSX.Element {
  const { row, explanation, facts = [], sides, forms, blocks = [], links, assertions, frames, frameCount } = detail;
  return (
    <>
      <Findings findings={row.findings} />
      {row.remarks?.map((remark) => (
        <p key={remark} class={`finding ${toneOf(remark)}`}>
          <Mark word={remark} />{' '}
          {remark === 'told differs'
            ? 'What the agent told its model is not the text of the result.'
            : 'The scenario asked for this fault. It is not the server’s own.'}
        </p>
      ))}
      {explanation && row.findings.length === 0 && <p class="muted">{explanation}</p>}
      {sides && <Sides detail={detail} onMore={onMore} />}
      <Facts facts={facts} />
      {links.length > 0 && (
        <div class="block links">
          {links.map(({ id, text, view = currentPlace().view }) => (
            <a key={id} class="clip" href={linkTo({ select: id, view })}>
              → <Line text={text} />
            </a>
          ))}
        </div>
      )}
      {forms && <Forms forms={forms} onMore={onMore} />}
      <Blocks blocks={blocks} onMore={onMore} />
      {assertions && <Assertions assertions={assertions} />}
      {frames && !!frameCount && <Frames frames={frames} count={frameCount} />}
    </>
  );
}

/** The choices outlast the selection, so that stepping through frames keeps to one form. */
const chosen = new Map<string, string | undefined>();

/** Returns the index of the label that is chosen, and the buttons that choose. */
function useChoice(name: string, labels: string[]): [number, JSX.Element[]] {
  const [wanted, setWanted] = useState(chosen.get(name));
  chosen.set(name, wanted);
  const current = Math.max(0, labels.indexOf(wanted ?? ''));
  const buttons = labels.map((label, index) => (
    <button key={label} type="button" aria-pressed={index === current} onClick={() => setWanted(label)}>
      {label}
    </button>
  ));
  return [current, buttons];
}

function Forms({ forms, onMore }: { forms: TextBlock[]; onMore(): void }): JSX.Element {
  const titles = forms.map(({ title = '' }) => title);
  const [index, buttons] = useChoice('form', titles);
  const form = forms[index];
  return (
    <div class="block">
      <div class="tools">
        <span class="switch">{buttons}</span>
        {form && !form.cut && <CopyButton text={form.text} label="Copy" />}
      </div>
      {form && <Blocks blocks={[{ ...form, title: undefined }]} onMore={onMore} />}
    </div>
  );
}

function Assertions({ assertions }: { assertions: Fact[] }): JSX.Element {
  const languages = assertions.map(([language]) => language);
  const [index, buttons] = useChoice('assertion', languages);
  const [, text = ''] = assertions[index] ?? [];
  return (
    <div class="block assertion">
      <div class="tools">
        <span class="switch">{buttons}</span>
        <CopyButton text={text} label="Copy as assertion" shortcut="c" />
      </div>
      <pre class="code">{visible(text.length > 1000 ? `${text.slice(0, 1000)}…` : text)}</pre>
    </div>
  );
}

function Frames({ frames, count }: { frames: Row[]; count: number }): JSX.Element {
  return (
    <div class="block own-frames">
      <h3>{count > frames.length ? `The first ${frames.length} of ${formatCount(count)} frames` : 'Frames'}</h3>
      {frames.map((row) => (
        <a key={row.id} href={linkTo({ select: row.id })}>
          <Cells columns={OWN_FRAME_COLUMNS} row={row} />
          <Line class="clip" text={row.label || row.summary} />
        </a>
      ))}
    </div>
  );
}

/** What the agent said of a call, beside what the wire shows. */
function Sides({ detail, onMore }: { detail: Detail; onMore(): void }): JSX.Element {
  const { sides = [], differences = [] } = detail;
  return (
    <table class="sides">
      <thead>
        <tr>
          <th class="sender agent">The agent said</th>
          <th class="sender server">The wire shows</th>
        </tr>
      </thead>
      <tbody>
        {differences.map(({ path, reported, wire }) => (
          <tr key={path} class="difference">
            {[reported, wire].map((value, side) => (
              <td key={side}>
                <h3>
                  ≠ <Line text={path} />
                </h3>
                <Line as="code" text={value} />
              </td>
            ))}
          </tr>
        ))}
        {sides.map((cells, index) => (
          <tr key={index}>
            {cells.map((blocks, side) => (
              <td key={side}>
                <Blocks blocks={blocks} onMore={onMore} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
