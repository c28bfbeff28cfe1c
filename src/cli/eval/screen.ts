import { PHASES, type Progress } from '../../report/progress.ts';
import { printable } from '../../report/sanitize.ts';
import { oneLine } from '../../text/strings.ts';
import { CLEAR_LINE, drawStatus, paintFor } from '../screen.ts';

const MARKS = { good: ['green', '✓'], bad: ['red', '✗'], neutral: ['dim', '–'] } as const;

/** Progress on standard error: a line for each thing tried and, on a terminal, one for what is under way. */
export function evalScreen() {
  const { stderr } = process;
  const paint = paintFor(stderr);
  const clear = stderr.isTTY ? CLEAR_LINE : '';
  let subject = '';
  let activity = '';
  let cost = '';
  const draw = () => {
    if (stderr.isTTY) drawStatus([subject, cost, activity].filter(Boolean).join(' · '));
  };
  return {
    begin(what: string) {
      [subject, activity, cost] = [what, '', ''];
      draw();
    },
    report(progress: Progress) {
      if (progress.kind === 'spend') cost = `$${progress.spent.usd.toFixed(2)}`;
      else if (progress.kind === 'phase') activity = PHASES[progress.phase];
      else if (progress.kind === 'tool') activity = progress.description;
      else if (progress.kind === 'started') activity = progress.command;
      draw();
    },
    end(tone: keyof typeof MARKS, what: string, detail: string) {
      const [colour, mark] = MARKS[tone];
      const note = paint('dim', oneLine(printable(detail), 300));
      stderr.write(`${clear}${paint(colour, mark)} ${oneLine(printable(what), 100)}: ${note}\n`);
    },
    close: () => void stderr.write(clear),
  };
}
