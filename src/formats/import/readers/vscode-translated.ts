import { asObject, asString } from '../../../text/json.js';
import { type LogConnection, type LogFrame, messagesOf } from './log.js';

/** A line at level info that is none of the English ones. */
interface InfoLine {
  at: number;
  text: string;
  /** How many frames the log had before this line. */
  frames: number;
}

interface Launch {
  connection: LogConnection;
  /** The translation of "Starting server NAME". */
  title: InfoLine | undefined;
  lines: InfoLine[];
  /** How many frames the log had at the start of this launch, and at its last frame. */
  framesAtStart: number;
  framesAtEnd: number;
}

/** The translation of "Connection state: STATE". */
const STATE = /^[^:：{["]{1,60}[:：]/;
const QUOTED = /["“”„«»「『]\s*(.+?)\s*["“”«»」』]/;
const OTHER_SCRIPT = /(?!\p{Script=Latin})\p{L}/u;
const ASCII_WORDS = /[\w@](?:[ -~]*[\w)])?/g;

/**
 * VS Code translates the lines that name a server and give its state, but not the one about the extension host that
 * stands between them. So they are known by their place and their shape, in any language.
 */
export class TranslatedLaunches {
  readonly #launches: Launch[] = [];
  readonly #ownNames = new Set<string>();
  /** The lines since the last start. */
  #lines: InfoLine[] = [];
  #frames = 0;
  #lastListing: { frames: number; line: InfoLine | undefined } | undefined;

  addInfoLine(at: number, text: string): void {
    // A long line is a server's own message.
    if (text.length < 500) this.#lines.push({ at, text, frames: this.#frames });
  }

  addFrame(connection: LogConnection, frame: LogFrame): void {
    this.#frames++;
    const launch = this.#launches.at(-1);
    if (launch?.connection !== connection) return;
    launch.framesAtEnd = this.#frames;
    const [message] = frame.line.includes('"serverInfo"') ? messagesOf(frame) : [];
    const name = message?.kind === 'response' && asString(asObject(asObject(message.result).serverInfo).name);
    if (name) this.#ownNames.add(name);
  }

  /** Takes the time of the line about the extension host. At most one state stands between the title and that. */
  start(at: number, connect: (at: number) => LogConnection): void {
    const count = STATE.test(this.#lines.at(-1)?.text ?? '') ? 2 : 1;
    const candidate = this.#lines.at(-count);
    const isTitle = candidate?.frames === this.#frames && !STATE.test(candidate.text);
    const [title] = isTitle ? this.#lines.splice(-count) : [];
    this.#lines = [];
    const connection = connect(title?.at ?? at);
    this.#launches.push({
      connection,
      title,
      lines: this.#lines,
      framesAtStart: this.#frames,
      framesAtEnd: this.#frames,
    });
  }

  /**
   * Notes a line "Discovered N tools". Returns true if other lines and no frames came since the last such line, as when
   * a start went unseen.
   */
  listedInSilence(): boolean {
    const before = this.#lastListing;
    this.#lastListing = { frames: this.#frames, line: this.#lines.at(-1) };
    return before?.frames === this.#frames && before.line !== this.#lines.at(-1);
  }

  /** `silent` is why a launch that may have run, and has no frames, is incomplete. */
  finish(silent: string): void {
    // The state that frames follow is "Running".
    const running = this.#launches
      .filter(({ connection }) => connection.hasTraffic)
      .flatMap((launch) => statesOf(launch).findLast(({ frames }) => frames === launch.framesAtStart)?.text ?? []);
    for (const launch of this.#launches) {
      const { connection, title, framesAtEnd } = launch;
      const states = statesOf(launch);
      const last = states.at(-1);
      const ownRunning = running.find((text) => prefixOf(text) === prefixOf(last?.text));
      if (ownRunning === undefined || states.some(({ text }) => text === ownRunning)) connection.lossIfSilent = silent;
      if (last && last.frames >= framesAtEnd && last.text !== ownRunning) connection.close(last.at);
      const name = title && this.#nameIn(title.text);
      if (name) connection.describe({ name, nameGuessed: false });
    }
  }

  /** The server's name in a title, if something sets it apart from the words around it. */
  #nameIn(title: string): string | undefined {
    const [ascii, more] = OTHER_SCRIPT.test(title) ? (title.match(ASCII_WORDS) ?? []) : [];
    const words = ` ${title.replace(/\.$/, '')} `;
    return (
      QUOTED.exec(title)?.[1] ??
      (more === undefined ? ascii : undefined) ??
      [...this.#ownNames].find((name) => words.includes(` ${name} `))
    );
  }
}

/** The first line of a launch gives a state, and the later states start as it does. */
function statesOf({ lines }: Launch): InfoLine[] {
  const prefix = prefixOf(lines[0]?.text);
  return prefix === undefined ? [] : lines.filter(({ text }) => text.startsWith(prefix));
}

function prefixOf(text = ''): string | undefined {
  return STATE.exec(text)?.[0];
}
