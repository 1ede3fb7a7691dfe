import { type Basis, statusOfReport, type Verdict } from '../../model/call.js';
import type { CallEvidence } from '../../model/run.js';
import { offeredIfOther, toldIfOther } from '../../model/told.js';
import { excerptJson, stringifyJson } from '../../text/json.js';
import { formatDuration, plural } from '../../text/text.js';
import type { Block, Detail } from '../api.js';
import { comparedBlocks, factsOf, jsonBlockIfAny, textBlock, unlessEmpty, wholeContentBlocks } from './blocks.js';

const VERDICTS: Record<Verdict, string> = {
  confirmed: 'The agent reported it, and the wire does not contradict that.',
  contradicted: 'The agent reported it, and the wire shows something else.',
  phantom: 'The agent reported it as a success, and it was never sent.',
  unreported: 'It was sent, and the agent never mentioned it.',
  'reported-only': 'Only the agent shows it: a built-in tool, a server with no tap, or a call that was never sent.',
  'wire-only': 'Only the wire shows it: no tapped agent accounts for it.',
};

const BASES: Record<Basis, string> = {
  id: 'an id on both sides',
  arguments: 'its arguments',
  name: "the tool's name",
  order: 'order alone, among equal candidates',
};

export function callDetail(evidence: CallEvidence, timed: boolean, limit: number): Partial<Detail> {
  const { call, report, disagreements } = evidence;
  const { wire, reported } = call;
  const progress = call.progress.at(-1);
  const input = reported?.arguments ?? report?.rawInput ?? null;
  const shown = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value, 300));

  const json = (title: string, value: unknown): Block[] => jsonBlockIfAny(value, limit, title);
  const summary = (name: string, status: string, ms: number | null): Block[] => [
    textBlock('code', name, limit, timed && ms !== null ? `${status}, ${formatDuration(ms)}` : status),
  ];
  const output = (title: string, content: unknown): Block[] =>
    wholeContentBlocks(content, limit).map((block, index) => ({
      ...block,
      title: block.title ?? (index === 0 ? title : undefined),
    }));

  const { content, structuredContent, _meta, isError, ...otherMembers } = call.result ?? {};
  const reportSide: Block[][] = report
    ? [
        summary(report.title ?? call.tool, statusOfReport(call, report), report.endedAt && report.endedAt - report.at),
        input === null ? [textBlock('prose', 'Not given as values.', limit, 'Arguments')] : json('Arguments', input),
        [...output('Output', report.content), ...json('Raw output', report.rawOutput), ...json('_meta', report.meta)],
      ]
    : [[textBlock('prose', 'Nothing.', limit)]];
  const unseen = evidence.unsent?.requests.length
    ? 'It went to the editor, and to no server.'
    : 'No such call crossed a tap.';
  const wireSide: Block[][] = wire
    ? [
        summary(call.tool, call.status, call.durationMs),
        json('Arguments', call.arguments),
        [
          ...(Array.isArray(content) ? output('Result', content) : json('Result', content)),
          ...json('Structured', structuredContent),
          ...json('_meta of the result', _meta),
          ...json('Also in the result', unlessEmpty(otherMembers)),
          ...json('Error', call.error),
        ],
      ]
    : [[textBlock('prose', unseen, limit)], [], json('Error', call.error)];

  if (report && disagreements.some(({ path }) => path.startsWith('arguments'))) {
    const [left, right] = comparedBlocks([input, call.arguments], limit, 'Arguments');
    reportSide[1] = [left];
    wireSide[1] = [right];
  }
  // What the model was told stands beside the result that it was made from.
  const told = toldBlocks(evidence, limit);
  reportSide[2] = [...told, ...(reportSide[2] ?? [])];
  const sides = [0, 1, 2].map((index): [Block[], Block[]] => [reportSide[index] ?? [], wireSide[index] ?? []]);
  // With no agent to compare, two columns would waste one.
  const reportAlone = call.verdict === 'reported-only' && reportSide.filter((_, row) => row !== 1 || input !== null);
  const alone = call.verdict === 'wire-only' ? [...wireSide, told] : reportAlone || undefined;
  return {
    explanation: VERDICTS[call.verdict],
    differences: disagreements
      .slice(0, 20)
      .map((one) => ({ path: one.path, reported: shown(one.reported), wire: shown(one.wire) })),
    sides: alone ? undefined : sides.filter(([left, right]) => left.length + right.length > 0),
    blocks: [
      ...(alone?.flat() ?? []),
      ...json('Schema offered to the model', offeredIfOther(evidence)?.schema),
      ...json('_meta of the request', unlessEmpty(evidence.wire?.meta)),
    ],
    facts: factsOf({
      Call: `${call.number}${call.server ? ` on ${call.server}` : ''}${call.turn ? ` in turn ${call.turn}` : ''}`,
      Session: call.session,
      Kind: call.kind,
      'Exit code': call.exitCode === null ? null : String(call.exitCode),
      'Made by': evidence.delegation && `the subagent of call ${evidence.delegation.call}`,
      'Reported as': report?.toolCallId,
      Request: wire && `${stringifyJson(wire.requestId)} on connection ${wire.connection}`,
      'Joined by': call.basis && BASES[call.basis],
      Progress:
        progress &&
        [progress.progress, progress.total !== null && `of ${progress.total}`, progress.message]
          .filter((part) => part || part === 0)
          .join(' '),
      Doubt: [evidence.open?.reason, evidence.account.outcomeDoubt].filter(Boolean).join('; '),
    }),
  };
}

/** What a scripted model got of the result, if that differs from the wire. A text that was cut looks whole at first. */
export function toldBlocks(evidence: CallEvidence, limit: number): Block[] {
  const told = toldIfOther(evidence);
  if (told === undefined) return [];
  const title = `Told the model: ${plural(told.length, 'character')}, for ${evidence.call.text?.length ?? 0} on the wire`;
  return [textBlock('code', told, limit, title)];
}

export function remarksOn(evidence: CallEvidence): string[] {
  const { fault } = evidence.call;
  return [fault && `injected ${fault}`, toldIfOther(evidence) !== undefined && 'told differs'].flatMap(
    (one) => one || [],
  );
}
