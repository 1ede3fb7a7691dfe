import type { JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import { clockTime, formatDuration } from '../../text/text.js';
import type { Row } from '../api.js';

type Tone = 'good' | 'warn' | 'bad' | 'muted';

/** A sign goes with each colour, so that nothing is said by colour alone. */
const SIGNS: Record<Tone, string> = { good: '✓', warn: '▲', bad: '✕', muted: '' };

const WORDS: [Tone, string[]][] = [
  ['good', ['success', 'allowed', 'confirmed', 'end_turn', 'exited 0']],
  ['warn', ['warning', 'denied', 'cancelled', 'refusal', 'max_tokens', 'max_turn_requests', 'incomplete', 'cut']],
  ['warn', ['cannot tell', 'was denied', 'was cancelled']],
  ['bad', ['error', 'failed', 'phantom', 'contradicted', 'unreported']],
];
const TONES = new Map(WORDS.flatMap(([tone, words]) => words.map((word) => [word, tone])));

export const toneOf = (word: string | null | undefined): Tone =>
  TONES.get(word ?? '') ?? (word?.startsWith('exited ') ? 'bad' : word?.startsWith('injected ') ? 'warn' : 'muted');

type MarkProps = { word?: string | null; text?: string; badge?: boolean };

/** A status, verdict or level. `text` is shown in place of the word. */
export function Mark({ word, text, badge }: MarkProps): JSX.Element | null {
  if (!word) return null;
  const tone = toneOf(word);
  return <Line class={`mark ${tone}${badge ? ' badge' : ''}`} data-sign={SIGNS[tone]} text={text ?? word} />;
}

export function Findings({ findings }: { findings: Row['findings'] }): JSX.Element[] {
  return findings.map(({ rule, level, message, spec }, index) => (
    <p key={index} class={`finding ${toneOf(level)}`}>
      <Mark word={level} text={rule} /> <Line text={message} />
      {spec && <Line class="muted section" text={spec} />}
    </p>
  ));
}

export const timeOf = ({ at }: Row): string => (at === null ? '' : clockTime(at));
export const durationOf = ({ durationMs }: Row): string => (durationMs === null ? '' : formatDuration(durationMs));
export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
export const formatCount = (count: number): string => count.toLocaleString('en-US');

export function formatDate(at: number): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
