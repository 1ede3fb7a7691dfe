import { isObject } from '../../../text/json.js';
import { reportedText, textOf } from '../../call.js';
import type { ReportedCall } from '../sides.js';

/** Content from before both the response and the report's end is a description of the call, or its progress. */
export function resultTextOf({ report }: ReportedCall, responseFrame: number): string | undefined {
  const isResult = report.contentFrame >= Math.min(report.endFrame ?? 0, responseFrame);
  return (isResult && reportedText(report.entry)) || textInOutput(report.entry.rawOutput);
}

function textInOutput(output: unknown, depth = 2): string | undefined {
  if (typeof output === 'string') return output;
  if (Array.isArray(output)) return textOf({ content: output });
  if (!isObject(output) || depth === 0) return undefined;
  const [only, ...others] = Object.values(output);
  const wrapped = others.length === 0 && isObject(only) ? only : undefined;
  return textInOutput(output.content ?? output.result ?? output.output ?? output.text ?? wrapped, depth - 1);
}
