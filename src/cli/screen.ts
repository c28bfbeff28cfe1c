import { styleText } from 'node:util';
import { withinColumns } from '../report/columns.ts';
import type { Progress } from '../report/progress.ts';
import { printable } from '../report/sanitize.ts';
import { type Paint, progressText } from '../report/terminal.ts';
import { oneLine } from '../text/strings.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
/** The control sequence that erases a terminal's current line. */
export const CLEAR_LINE = '\r\x1b[2K';

/** Styles text for a stream, or leaves it plain if the stream takes no colours. */
export const paintFor =
  (stream: NodeJS.WriteStream): Paint =>
  (style, text) =>
    styleText(style, text, { stream });

/** Overwrites a terminal's last line. It is cut to the width, since a line that wraps cannot be overwritten. */
export function drawStatus(status: string): void {
  const { stderr } = process;
  const line = withinColumns(oneLine(printable(status), 500), (stderr.columns || 80) - 2);
  stderr.write(CLEAR_LINE + paintFor(stderr)('dim', line));
}

/** Live progress on standard error, which leaves standard output to the result. A terminal also gets a status line. */
export function liveProgress(): { report(progress: Progress): void; close(): void } {
  const { stderr } = process;
  const paint = paintFor(stderr);
  const started = Date.now();
  let activity = '';
  let cost = '';
  let frame = 0;
  const draw = () =>
    drawStatus(
      `${SPINNER[frame++ % SPINNER.length]} ${Math.round((Date.now() - started) / 1000)} s${cost} ${activity}`,
    );
  const timer = stderr.isTTY ? setInterval(draw, 100) : undefined;
  const clear = timer ? CLEAR_LINE : '';
  return {
    report(progress) {
      if (progress.kind === 'spend') cost = `, $${progress.spent.usd.toFixed(2)}`;
      else if (progress.kind !== 'running')
        activity = progress.kind === 'started' ? `${progress.state}: ${progress.command}` : '';
      const text = progressText(paint, progress);
      if (text) stderr.write(`${clear}${text}\n`);
    },
    close() {
      clearInterval(timer);
      stderr.write(clear);
    },
  };
}
