import { rangeText } from '../review/finding.ts';
import { openFindings, type RecordedFinding, type Review } from '../review/record.ts';
import { count } from '../text/strings.ts';
import {
  code,
  fencedFile,
  fitted,
  folded,
  inline,
  list,
  logEnd,
  paragraphs,
  quoted,
  suggested,
  titled,
} from './markdown.ts';
import { findingMarker } from './markers.ts';
import { prose } from './prose.ts';
import {
  capitalised,
  findingLabel,
  noneFound,
  omittedFindings,
  reviewCoverageText,
  SUGGESTION_STATUS,
  shortSha,
} from './wording.ts';

const SEVERITIES = { blocker: '🔴 Blocker', major: '🟠 Major', minor: '🟡 Minor' };
const MAX_SUGGESTION_CHARACTERS = 10_000;

function findingTitle(finding: RecordedFinding): string {
  return `**${SEVERITIES[finding.severity]}: ${inline(finding.title, 200)}** (${findingLabel(finding)})`;
}

/** A finding's suggestion. It gets a button only on the diff, and only if the checks are not known to fail with it. */
function suggestionSection(
  { path, suggestion, suggestionPasses }: RecordedFinding,
  onDiff: boolean,
  share: number,
): string {
  if (suggestion === undefined || suggestion.length > MAX_SUGGESTION_CHARACTERS * share) return '';
  const shown = onDiff && suggestionPasses !== false ? suggested(suggestion) : fencedFile(suggestion, path);
  return paragraphs(shown, SUGGESTION_STATUS[`${suggestionPasses}`]);
}

/** Cuts a long repro file to the part from its test on, since a repro may add a few lines to an existing file. */
function excerpt(content: string, test: string | undefined, limit: number): string {
  if (content.length <= limit) return content;
  const at = content.indexOf(test?.split(' > ').at(-1) ?? '');
  const start = at > 0 ? content.lastIndexOf('\n', at) + 1 : 0;
  const end = start + Math.ceil(limit / 3);
  return `${start > 0 ? '[…]\n' : ''}${content.slice(start, end).toWellFormed()}${end < content.length ? '\n[…]' : ''}`;
}

function reproSection({ repro, proof, doubt, failure }: RecordedFinding, share: number): string {
  const shown = (repro?.files ?? []).slice(0, 3);
  const files = shown.map(({ path, content }) =>
    paragraphs(code(path), fencedFile(excerpt(content, proof?.tests[0], 6000 * share), path)),
  );
  if (!proof && doubt && failure)
    return folded(
      "The reviewer's test fails here, but nothing shows that it can pass",
      paragraphs(inline(doubt), ...files, logEnd(failure, 3000 * share)),
    );
  if (!proof) return doubt ? folded("The reviewer's test proved nothing", paragraphs(inline(doubt), ...files)) : '';
  return folded(
    `The test fails here and passes ${proof.passes}`,
    paragraphs(list(proof.tests, 5, code), ...files, code(proof.command), logEnd(proof.output, 3000 * share)),
  );
}

function details(finding: RecordedFinding, onDiff: boolean, share: number): string {
  return paragraphs(
    prose(finding.body, 4000 * share),
    suggestionSection(finding, onDiff, share),
    reproSection(finding, share),
    finding.dispute && titled('The fixer disputes this', quoted(prose(finding.dispute, 2000 * share))),
  );
}

/** The inline comment for a finding. */
export function findingComment(finding: RecordedFinding): string {
  return fitted(
    (share) => `${findingMarker(finding.id)}\n${paragraphs(findingTitle(finding), details(finding, true, share))}`,
  );
}

/** Findings that have no thread on the diff, in full. */
function offDiffFindings(findings: RecordedFinding[], share: number): string {
  const shown = findings.filter(({ inline }) => !inline).slice(0, Math.ceil(400 * share));
  const blocks = shown.map((finding) =>
    paragraphs(`${findingTitle(finding)} at ${code(rangeText(finding))}`, details(finding, false, share)),
  );
  return paragraphs(...blocks);
}

/** The body of one commit's review. `fresh` is what it adds to earlier ones. */
export function reviewBody(review: Review, fresh: RecordedFinding[], commit: string, fixedCount = 0): string {
  const again = review.findings.length > fresh.length + fixedCount ? 'new finding' : 'finding';
  const total = fresh.length === 0 ? capitalised(noneFound(`no ${again}s`, review)) : count(fresh.length, again);
  return fitted((share) =>
    paragraphs(
      quoted(prose(review.summary)),
      `**${total}** at ${shortSha(commit)}. ${reviewCoverageText(review)}`,
      fixedCount > 0 &&
        `Before this was published, a fixer dealt with ${count(fixedCount, 'finding')}, and the checks ran again.`,
      titled('Not placed on the diff', offDiffFindings(fresh, share)),
    ),
  );
}

export const fixedByPush = (fixed: number) => fixed > 0 && `This push fixes ${count(fixed, 'earlier finding')}.`;

/** Whether a review's body says that all was read and nothing new was found. */
export const reportsNothing = (body: string) => /^\*\*No (?:new )?findings\*\* at /m.test(body);

/** Where all reviews of a pull request stand, for the comment that is kept current. */
export function reviewSummary(review: Review, share: number, head: string): string {
  if (!review.commit && review.findings.length === 0) return '';
  const open = openFindings(review);
  const line = (finding: RecordedFinding) =>
    `${findingTitle(finding)} at ${code(rangeText(finding))}${finding.dispute ? `. The fixer disputes it: ${inline(finding.dispute, 300)}` : ''}`;
  const closed = review.findings.filter(({ state }) => state !== 'open');
  const max = Math.ceil(200 * share);
  return paragraphs(
    `### Review: ${open.length === 0 ? noneFound('no open findings', review, head) : count(open.length, 'open finding')}`,
    review.commit &&
      [`At ${shortSha(review.commit)}.`, reviewCoverageText(review), ...omittedFindings(review)].join(' '),
    list(open, max, line),
    folded('The findings that have no thread on the diff', offDiffFindings(open, share)),
    folded(
      `No longer open (${closed.length})`,
      list(closed, max, (finding) => `${finding.state}: ${inline(finding.title, 200)}`),
    ),
    folded(
      `Not read (${review.unread.length})`,
      list(review.unread, Math.ceil(50 * share), ({ path, why }) => `${code(path)}: ${why}`),
    ),
  );
}
