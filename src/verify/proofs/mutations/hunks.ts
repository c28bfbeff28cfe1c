import type { Hunk } from '../../../workspace/patch.ts';
import { Code } from '../change/code.ts';
import { normalForm } from '../change/forms.ts';
import type { LineRange } from '../results.ts';
import { spread } from './mutants.ts';

const MAX_HUNKS = 5;
/** Each is parsed to see whether it matters. */
const MAX_CONSIDERED = 20;
const MAX_DIFF_LINES = 30;

/** A file with one hunk of the change taken back. */
export interface HunkRemoval extends LineRange {
  diff: string;
  text: string;
}

/**
 * At most five hunks to take back, of those that alter what the code does. `unrun` are the lines that no test ran: nothing
 * is learnt from a hunk that has no other.
 */
export function chooseRemovals(
  files: { code: Code; hunks: Hunk[]; ran: Set<number>; unrun: Set<number> }[],
): HunkRemoval[] {
  const all = files.flatMap(({ code, hunks, ran, unrun }) =>
    hunks
      .filter(({ added }) => added.some(({ line }) => ran.has(line)) || !added.some(({ line }) => unrun.has(line)))
      .map((hunk) => ({ code, hunk })),
  );
  const removals = spread(all, MAX_CONSIDERED).flatMap(
    ({ code, hunk: { start, added, removed } }): HunkRemoval | [] => {
      const lines = code.source.text.split('\n');
      // A hunk that adds nothing names the line before it.
      lines.splice(added.length > 0 ? start - 1 : start, added.length, ...removed.map(({ text }) => text));
      const without = Code.parse(code.path, lines.join('\n'));
      // A hunk that is half of a statement cannot be taken out alone.
      if (
        !without ||
        without.source.errors.length > code.source.errors.length ||
        behaviour(without) === behaviour(code)
      )
        return [];
      const diff = [...removed.map(({ text }) => `-${text}`), ...added.map(({ text }) => `+${text}`)];
      const first = Math.max(start, 1);
      return {
        path: code.path,
        start: first,
        end: first + Math.max(added.length - 1, 0),
        diff: diff
          .slice(0, MAX_DIFF_LINES)
          .map((line) => line.slice(0, 300))
          .join('\n'),
        text: without.source.text,
      };
    },
  );
  return spread(removals, MAX_HUNKS);
}

const behaviour = (code: Code) =>
  normalForm(code, code.source.root, { skips: (node) => code.isType(node) || code.isWiring(node) });
