import type { ComponentChildren, JSX } from 'preact';
import { Line, visible } from '../../os/web/page/text.js';
import type { Block, Fact, TextBlock } from '../api.js';

/** Longer text is shown without colours, as one node. */
const MAX_COLOURED = 200_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*"?:?|-?\d[\d.eE+-]*|true|false|null)/;
const DIFF_LINES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'muted' };
const STEP_SIGNS = new Map(Object.entries({ completed: '✓', chosen: '●', in_progress: '▸' }));

/** `onMore` shows more of a block that was cut. */
export function Blocks({ blocks, onMore }: { blocks: Block[]; onMore(): void }): JSX.Element[] {
  return blocks.map((block, index) => (
    <div key={index} class="block">
      {block.title !== undefined && <Line as="h3" text={block.title} />}
      <Content block={block} />
      {'cut' in block && block.cut && (
        <button type="button" class="more" onClick={onMore}>
          Show more
        </button>
      )}
    </div>
  ));
}

export function Facts({ facts }: { facts: Fact[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(([name, value], index) => (
        <div key={index}>
          <Line as="dt" text={name} />
          <Line as="dd" text={value} />
        </div>
      ))}
    </dl>
  );
}

function Content({ block }: { block: Block }): JSX.Element {
  if (block.type === 'facts') return <Facts facts={block.facts} />;
  if (block.type === 'image') return <img src={block.url} alt="Recorded content" />;
  if (block.type !== 'steps') return <pre class={block.type}>{linesOf(block)}</pre>;
  return (
    <ul class="steps">
      {block.steps.map(({ state, text }, index) => (
        <li key={index} class={STEP_SIGNS.has(state) ? state : undefined}>
          <span role="img" aria-label={visible(state)}>
            {STEP_SIGNS.get(state) ?? '○'}
          </span>
          <Line text={text} />
        </li>
      ))}
    </ul>
  );
}

function linesOf({ type, text, cut, marked = [] }: TextBlock): ComponentChildren {
  const shown = visible(text) + (cut ? '…' : '');
  if (type === 'prose' || type === 'code' || shown.length > MAX_COLOURED) return shown;
  const differing = new Set(marked);
  return shown.split('\n').map((line, index) => (
    <div
      key={index}
      class={type === 'diff' ? DIFF_LINES[line.charAt(0)] : differing.has(index) ? 'differs' : undefined}
    >
      {type === 'diff' ? line : line.split(JSON_TOKEN).map(token)}
    </div>
  ));
}

/** Splitting leaves the tokens at the odd places. */
function token(text: string, index: number): ComponentChildren {
  if (index % 2 === 0) return text;
  return <span class={text.endsWith('":') ? 'key' : text.startsWith('"') ? 'string' : 'literal'}>{text}</span>;
}
