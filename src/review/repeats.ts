import { type Anchor, isDistinctive } from './anchors.ts';
import type { Finding } from './finding.ts';

type Anchored = Finding & { anchor: Anchor };

const NEARBY_LINES = 3;

/** The share of two titles' letter triples that they have in common, which needs no knowledge of their language. */
function similarity(one: Finding, other: Finding): number {
  const triples = ({ title }: Finding) => {
    const letters = [...title.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, ' ')];
    // A Chinese character says as much as three letters.
    return new Set(
      letters.map((letter, at) => (/\p{sc=Han}/u.test(letter) ? letter : letters.slice(at, at + 3).join(''))),
    );
  };
  const [ours, theirs] = [triples(one), triples(other)];
  const shared = [...ours].filter((triple) => theirs.has(triple)).length;
  return (2 * shared) / (ours.size + theirs.size);
}

/** The number of lines between two findings. It is negative if they overlap. */
function gap(one: Finding, other: Finding): number {
  return Math.max(one.line - (other.endLine ?? other.line), other.line - (one.endLine ?? one.line)) - 1;
}

function sameTest(one: Finding, other: Finding): boolean {
  const contents = ({ repro }: Finding) => repro?.files.map(({ content }) => content.replace(/\s+/g, '')).join();
  return Boolean(contents(one)) && contents(one) === contents(other);
}

/**
 * Whether `raised` says again what an earlier review said. The source decides before the wording does, since a model
 * rewords freely. `located` tells whether the earlier finding's lines are still in its file, at its `line`.
 */
export function repeats(raised: Anchored, earlier: Anchored, located: boolean): boolean {
  if (sameTest(raised, earlier)) return true;
  const sameSource = isDistinctive(earlier.anchor) && earlier.anchor.lines.join('') === raised.anchor.lines.join('');
  if (raised.path !== earlier.path) return !located && sameSource;
  const apart = gap(raised, earlier);
  if (located)
    return (
      apart < 0 ||
      (apart < NEARBY_LINES && similarity(raised, earlier) >= 0.3) ||
      (sameSource && similarity(raised, earlier) >= 0.6)
    );
  // Its lines were edited. A finding between the same neighbours is still about the same code.
  const { above, below } = earlier.anchor;
  const sameNeighbours = above + below !== '' && above === raised.anchor.above && below === raised.anchor.below;
  return sameSource || sameNeighbours || similarity(raised, earlier) >= 0.5;
}

/** Whether two findings of one review are the same, as when two reviewers saw it. One line can hold two faults. */
export function duplicates(one: Finding, other: Finding): boolean {
  return one.path === other.path && gap(one, other) < 0 && similarity(one, other) >= 0.6;
}
