import reports, { type Builder } from 'junit-report-builder';
import { printable, printableLines } from '../text/text.js';
import type { Outcome } from './expect/judge.js';

export interface JunitSuite {
  name: string;
  cases: { name: string; outcome: Outcome; message: string }[];
}

/** "Cannot tell" is an error and not a skip, so that no CI takes it for a pass. */
export function junitReport(suites: JunitSuite[]): string {
  // The package's types declare a default export, where the module is the builder itself.
  const report = (reports as unknown as Builder).newBuilder();
  for (const { name: suiteName, cases } of suites) {
    const suite = report.testSuite().name(printable(suiteName));
    for (const { name, outcome, message } of cases) {
      const one = suite.testCase().className(printable(suiteName)).name(printable(name));
      const text = printableLines(message);
      const [headline = ''] = text.split('\n');
      const body = withoutCdataEnds(text);
      if (outcome === 'fail') one.failure(headline, 'AssertionFailedError').stacktrace(body);
      if (outcome === 'cannot-tell') one.error(headline, 'CannotTellError', body);
    }
  }
  return `${report.build()}\n`;
}

/** The builder splits only the first `]]>` of a text, and any other would end its CDATA section. */
function withoutCdataEnds(text: string): string {
  const first = text.indexOf(']]>');
  return text.replaceAll(']]>', (end, index) => (index === first ? end : ']]]]><![CDATA[>'));
}
