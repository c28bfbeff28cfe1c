import type { ReviewConfig } from '../config/repository.ts';
import { pathMatcher } from '../policy/paths.ts';
import { type Anchor, createAnchor, withSuggestion } from './anchors.ts';
import { type Finding, normalised, severityRank } from './finding.ts';
import { type EarlierFinding, type RecordedFinding, settles } from './record.ts';
import { duplicates, repeats } from './repeats.ts';
import { repairSuggestion } from './suggestion-repair.ts';

const PRAISE =
  /^(?:(?:very )?(?:nice(?:ly)?|good|great|excellent|neat|elegant|well done|looks good|lgtm|thanks)(?![\w-])|👍|[做写改]得[很真]?(?:好|不错)|很好|不错|很棒)/i;
/** "Good input is rejected" is no compliment, nor is praise that goes on with "but". */
const FAULT =
  /\b(?:but|however|though|not|never|no longer|should|consider|instead|wrong|missing|(?:fail|break|crash|throw|reject|leak|los[est]|ignor|hang|overflow|drop)\w*)\b|n['’]t\b|但|不过|然而|应该|建议|错误|失败|崩溃/i;

/** A finding that passed the filter, and whose test has yet to run. */
export interface CandidateFinding extends Finding {
  anchor: Anchor;
  /** The earlier finding that this one repeats: one that settles it, or else the most severe. */
  original?: RecordedFinding;
}

/** Whether a finding is mere praise, or suggests the text that is there already. */
function asksNothing(finding: Finding, file: Buffer): boolean {
  if (finding.suggestion !== undefined) return withSuggestion(finding, file)?.equals(file) ?? false;
  const { repro, severity, title, body } = finding;
  return !repro && severity === 'minor' && PRAISE.test(title) && !FAULT.test(`${title} ${body}`);
}

/** Repairs a finding's suggestion. The finding stands without it if it is beyond repair or would change nothing. */
function withRepairedSuggestion(given: Finding, file: Buffer): Finding {
  const repaired = { ...given, suggestion: repairSuggestion(given, file.toString()) };
  return withSuggestion(repaired, file)?.equals(file) ? { ...given, suggestion: undefined } : repaired;
}

/** Sorts a reviewer's findings by severity, drops noise, and marks those that an earlier review raised. */
export function filterFindings(
  raised: Finding[],
  files: Map<string, Buffer | undefined>,
  earlier: EarlierFinding[],
  config: ReviewConfig,
): { candidates: CandidateFinding[]; belowFloor: number } {
  const ignored = pathMatcher(config.ignore);
  const candidates: CandidateFinding[] = [];
  let belowFloor = 0;
  for (const given of raised.map(normalised).sort((a, b) => severityRank(a) - severityRank(b))) {
    const file = files.get(given.path) ?? Buffer.alloc(0);
    const finding = withRepairedSuggestion(given, file);
    if (ignored(finding.path) || asksNothing(given, file) || candidates.some((other) => duplicates(finding, other)))
      continue;
    if (severityRank(finding) > severityRank(config)) {
      belowFloor++;
      continue;
    }
    const anchored = { ...finding, anchor: createAnchor(finding, file.toString()) };
    const repeated = earlier
      .flatMap((old) => (repeats(anchored, old.finding, old.located) ? old.finding : []))
      .sort((a, b) => severityRank(a) - severityRank(b));
    candidates.push({ ...anchored, original: repeated.find((old) => settles(old, finding)) ?? repeated[0] });
  }
  return { candidates, belowFloor };
}
