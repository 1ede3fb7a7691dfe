import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line, visible } from '../../os/web/page/text.js';
import type { Detail, Fact, Row, TextBlock } from '../api.js';
import { Blocks, Facts } from './blocks.js';
import { CloseButton, CopyButton } from './buttons.js';
import { Lane } from './columns.js';
import { Findings, formatCount, Mark, timeOf } from './marks.js';
import { linkTo } from './place.js';
import { Sides } from './sides.js';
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
  const { row, explanation, facts, sides, forms, blocks, links, assertions } = detail;
  return (
    <>
      <Findings findings={row.findings} />
      {explanation && row.findings.length === 0 && <p class="muted">{explanation}</p>}
      {sides && <Sides detail={detail} onMore={onMore} />}
      <Facts facts={facts} />
      {links.length > 0 && (
        <div class="block links">
          {links.map(({ id, text }) => (
            <a key={id} class="clip" href={linkTo({ select: id })}>
              → <Line text={text} />
            </a>
          ))}
        </div>
      )}
      {forms && <Forms forms={forms} onMore={onMore} />}
      <Blocks blocks={blocks} onMore={onMore} />
      {assertions && <Assertions assertions={assertions} />}
      {detail.frames.length > 0 && <Frames frames={detail.frames} count={detail.frameCount} />}
    </>
  );
}

/** The choices outlast the selection, so that stepping through frames keeps to one form. */
const chosen = new Map<string, string | undefined>();

function useChoice<Option>(
  name: string,
  options: Option[],
  labelOf: (option: Option) => string,
): [Option | undefined, JSX.Element[]] {
  const [label, setLabel] = useState(chosen.get(name));
  chosen.set(name, label);
  const current = options.find((option) => labelOf(option) === label) ?? options[0];
  const buttons = options.map((option) => (
    <button
      key={labelOf(option)}
      type="button"
      aria-pressed={option === current}
      onClick={() => setLabel(labelOf(option))}
    >
      {labelOf(option)}
    </button>
  ));
  return [current, buttons];
}

function Forms({ forms, onMore }: { forms: TextBlock[]; onMore(): void }): JSX.Element {
  const [form, buttons] = useChoice('form', forms, ({ title = '' }) => title);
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
  const [[, text] = ['', ''], buttons] = useChoice('assertion', assertions, ([name]) => name);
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
          <span class="number">{formatCount(row.frame ?? 0)}</span>
          <span class="time">{timeOf(row)}</span>
          <span class="from">
            <Lane row={row} text={row.from} />
          </span>
          <Line class="clip" text={row.label || row.summary} />
        </a>
      ))}
    </div>
  );
}
