import type { Finding, Review } from '../review/finding.ts';
import { code, fenced, fitted, folded, inline, list, paragraphs, prose, quoted, titled } from './markdown.ts';
import { count, short } from './wording.ts';

const SEVERITIES = { blocker: '🔴 Blocker', major: '🟠 Major', minor: '🟡 Minor' };
const SUGGESTION_CHARACTERS = 10_000;

export function rangeOf({ path, line, endLine }: Finding): string {
  return `${path}:${line}${endLine ? `-${endLine}` : ''}`;
}

export function findingComment(finding: Finding, inDiff: boolean, share = 1): string {
  const { suggestion, repro } = finding;
  const test = repro?.files
    .slice(0, 3)
    .map(({ path, content }) => paragraphs(code(path), fenced(content.slice(0, 5000 * share))));
  return paragraphs(
    `**${SEVERITIES[finding.severity]}: ${inline(finding.title, 200)}** (unconfirmed)${inDiff ? '' : ` at ${code(rangeOf(finding))}`}`,
    prose(finding.body, 4000 * share),
    suggestion !== undefined &&
      suggestion.length <= SUGGESTION_CHARACTERS * share &&
      fenced(suggestion, inDiff ? 'suggestion' : ''),
    repro && folded("The reviewer's test, which was not run", paragraphs(...(test ?? []), code(repro.command))),
  );
}

export function coverageOf({ files, unread }: Review): string {
  return unread.length === 0
    ? count(files, 'changed file')
    : `${files - unread.length} of ${count(files, 'changed file')}`;
}

export function reviewBody(review: Review, commit: string): string {
  const { summary, findings, unread } = review;
  return fitted((share) =>
    paragraphs(
      `**${findings.length === 0 ? 'No findings' : count(findings.length, 'finding')}** in ${coverageOf(review)} at ${short(commit)}.`,
      quoted(prose(summary)),
      titled(
        'Not placed on the diff',
        paragraphs(...findings.filter(({ inline }) => !inline).map((finding) => findingComment(finding, false, share))),
      ),
      folded(
        `Not reviewed (${unread.length})`,
        list(
          unread.map(({ path, why }) => `${code(path)}: ${why}`),
          Math.ceil(50 * share),
        ),
      ),
    ),
  );
}
