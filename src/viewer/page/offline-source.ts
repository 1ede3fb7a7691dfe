import type { Frame } from '../../protocol/frame.js';
import type { Source } from '../api.js';
import { listedRun } from '../run/sessions.js';
import type { CheckedRun } from '../run/snapshot.js';
import { questionsAbout, ViewedRun } from '../run/viewed-run.js';

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

/** Answers from the run that an exported file holds. Undefined in a page that a server sent. */
export function offlineSource(): Source | undefined {
  const head = document.querySelector('script[data-run]');
  if (!head) return undefined;
  const { summary, asOf, checked } = JSON.parse(head.textContent) as CheckedRun;
  const frames: Frame[] = [];
  // Nothing is added to a file, whatever its run was doing when it was written.
  const ended = { ...summary, live: false };
  const viewed = new ViewedRun(ended, (numbers) => numbers.flatMap((number) => frames[number - 1] ?? []));
  const questions = questionsAbout({
    list: () => ({ db: null, total: 1, runs: [listedRun(ended, viewed.sessions ?? [])] }),
    open: (name) => (name === summary.name ? viewed : undefined),
  });

  async function load(onChange: () => void): Promise<void> {
    const blocks = [...document.querySelectorAll('script[data-frames]')];
    for (const [index, block] of blocks.entries()) {
      if (index > 0 && index % 8 === 0) {
        viewed.read = index / blocks.length;
        onChange();
        await pause();
      }
      for (const frame of JSON.parse(block.textContent) as Frame[]) {
        frames.push(frame);
        viewed.add(frame);
      }
      block.remove();
    }
    viewed.settle(() => checked, asOf);
    onChange();
  }

  return {
    async ask(name, query) {
      // A search asks again and again, and the page must be drawn in between.
      await pause();
      return questions[name](query as never) as never;
    },
    watch: (onChange) => void load(onChange),
  };
}
