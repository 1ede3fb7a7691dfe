import { showBoth } from '../../expect/explain.js';
import { atReport, atRequest, type Rule } from '../rule.js';

export const misreportedResult = {
  id: 'misreported-result',
  level: 'warning',
  explanation: "The report's text is neither the wire's result, nor a part or a [known reshaping](#results) of it.",
  *test({ calls }) {
    for (const evidence of calls) {
      const reported = evidence.misreportedText();
      if (reported === undefined) continue;
      const { text, result } = evidence.call;
      const [onWire, inReport] = showBoth({
        path: '',
        expected: text || result || evidence.editorText(),
        received: reported,
      });
      // A call of a batch has no report of its own.
      const at = evidence.report ? atReport : atRequest;
      yield at(evidence, `has the result ${inReport} in its report, and ${onWire} on the wire`);
    }
  },
} as const satisfies Rule;
