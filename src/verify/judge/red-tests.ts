import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { isAssertion, quoteFailure } from '../output/messages.ts';
import type { Comparison, Findings } from './findings.ts';
import type { TestOutcome } from './outcome.ts';

/** How many lines on each side tell one of several equal lines from the others. */
const CONTEXT_LINES = 12;

/** A test that is red on both sides can still hide a new failure, ahead of its old one. */
export function judgeRedTests({ matchedTests, files }: Comparison): Partial<Findings> {
  const [flags, notes]: [Flag[], Flag[]] = [[], []];
  for (const [was, now] of matchedTests) {
    if (was.status !== 'failed' || now.status !== 'failed') continue;
    const subject = `"${now.name}" fails on the base too, but on head`;
    const place = { ...(now.file && { path: now.file }), ...(now.line && { line: now.line }) };
    const order = compareLines(
      was,
      now,
      files.find(({ path }) => path === now.file),
    );
    const isCutShort = order === 0 && isAssertion(was.message) && !!now.message && !isAssertion(now.message);
    if (order < 0 || isCutShort) {
      const how = isCutShort ? 'it does not reach that assertion' : 'it fails earlier';
      const said = now.message ? `: ${quoteFailure(now.message)}` : '';
      flags.push({ kind: 'fails-earlier', message: `${subject} ${how}${said}.`, ...place });
    } else if (order > 0) {
      notes.push({ kind: 'fails-later', message: `${subject} it gets further.`, ...place });
    }
  }
  return { flags, notes };
}

/** Negative if the test fails above its old line, positive if below, and 0 if at that line or if nobody can tell. */
function compareLines(was: TestOutcome, now: TestOutcome, file: ChangedFile | undefined): number {
  if (!was.line || !now.line) return 0;
  if (!file) return was.file === now.file ? now.line - was.line : 0;
  const [before = [], after = []] = [file.before, file.after].map((text) =>
    text.split('\n').map((line) => line.trim()),
  );
  const oldLineNow = findLine(before, was.line, after);
  if (oldLineNow) return now.line - oldLineNow;
  const newLineThen = findLine(after, now.line, before);
  return newLineThen ? newLineThen - was.line : 0;
}

/** The line of `to` that has the same text as one of `from`, and the most of its neighbours. */
function findLine(from: string[], line: number, to: string[]): number | undefined {
  const likeness = (index: number) => {
    let score = 0;
    for (let step = -CONTEXT_LINES; step <= CONTEXT_LINES; step++)
      if (step !== 0 && from[line - 1 + step] === to[index + step]) score += 1 / Math.abs(step);
    return score;
  };
  const candidates = to.flatMap((text, index) => (text === from[line - 1] ? { index, score: likeness(index) } : []));
  const [best] = candidates.sort((one, other) => other.score - one.score);
  return best && best.index + 1;
}
