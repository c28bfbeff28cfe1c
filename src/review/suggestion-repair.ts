import type { Finding } from './finding.ts';
import { bracketBalance, isBlank, isWellIndented, reindent, type Surroundings } from './indentation.ts';

const hasWord = (line: string) => /[\p{L}\p{N}]/u.test(line);
const trimmed = (lines: string[]) => lines.map((line) => line.trim()).join('\n');
const exact = (lines: string[]) => lines.map((line) => line.trimEnd()).join('\n');

/**
 * A finding's suggestion as it must be for GitHub's button to do what was meant: at the right depth, and without the
 * neighbouring lines that it repeats. Undefined if what was meant is not clear.
 */
export function repairSuggestion({ line, endLine = line, suggestion }: Finding, source: string): string | undefined {
  const file = source.split(/\r?\n/);
  const given = suggestion?.replace(/\r?\n$/, '').split(/\r?\n/) ?? [];
  const [above, replaced, below] = [file.slice(0, line - 1), file.slice(line - 1, endLine), file.slice(endLine)];
  // A suggestion that only moves its lines left or right is about their indentation, so it is taken as it is.
  if (given.every(isBlank) || replaced.length === 0 || trimmed(given) === trimmed(replaced)) return suggestion;

  // If it starts by repeating the lines above, its depth is measured against those.
  const [lead = 0] = overlaps(
    given,
    replaced,
    (lines, size) => trimmed(lines.slice(0, size)) === trimmed(above.slice(-size)),
  );
  const start = above.length - lead;
  const indented = reindent(given, { above: file.slice(0, start), replaced: file.slice(start, endLine), below });
  const lines = indented && withoutRepeats(indented, { above, replaced, below });
  if (!lines || !isWellIndented(lines, { above, replaced, below })) return undefined;
  return exact(lines) === exact(given) ? suggestion : lines.join('\n') + (/\r?\n$/.exec(suggestion ?? '')?.[0] ?? '');
}

/** The numbers of lines, largest first, for which `repeats` holds of a suggestion but not of the lines that it replaces. */
function overlaps(given: string[], replaced: string[], repeats: (lines: string[], size: number) => boolean): number[] {
  const sizes = given.map((_, index) => given.length - index);
  return sizes.filter((size) => repeats(given, size) && !(size <= replaced.length && repeats(replaced, size)));
}

/** Drops the neighbouring lines that a suggestion repeats. A closing bracket may rightly equal the next line, so the brackets must add up. */
function withoutRepeats(given: string[], { above, replaced, below }: Surroundings): string[] | undefined {
  const leads = overlaps(given, replaced, (lines, size) => exact(lines.slice(0, size)) === exact(above.slice(-size)));
  const tails = overlaps(given, replaced, (lines, size) => exact(lines.slice(-size)) === exact(below.slice(0, size)));
  const repeated = [...given.slice(0, leads[0] ?? 0), ...given.slice(given.length - (tails[0] ?? 0))];
  if (repeated.every(isBlank)) return given;
  const cut = [...leads, 0]
    .flatMap((lead) => [...tails, 0].map((tail) => given.slice(lead, given.length - tail)))
    .sort((a, b) => a.length - b.length)
    .find((lines) => bracketBalance(lines) === bracketBalance(replaced));
  if (!cut || cut.every(isBlank)) return undefined;
  return cut.length === given.length && repeated.some(hasWord) ? undefined : cut;
}
