import type { Review } from '../review/record.ts';
import type { Evidence } from '../verify/evidence.ts';
import { headlineIcon } from './evidence-comment.ts';
import { code, fenced, fitted, folded, list, paragraphs, quoted, suggested } from './markdown.ts';
import { prose } from './prose.ts';
import { missingList } from './pull-request.ts';
import { headline, shortSha } from './wording.ts';

const MAX_PATCH_CHARACTERS = 45_000;

/** The inline comment for one part of a fix. */
export function fixSuggestion(replacement: string[]): string {
  return paragraphs(
    'Part of the fix; it was checked together with the other parts.',
    suggested(replacement.map((line) => `${line}\n`).join('')),
  );
}

/**
 * The review that offers a fix on a fork's pull request, to which the App cannot push. `complete` says whether the
 * suggestions hold all of it.
 */
export function fixReviewBody(fix: {
  evidence: Evidence;
  review?: Review;
  summary: string;
  missing: string[];
  patch: string;
  complete: boolean;
}): string {
  const { evidence, review, summary, missing, patch, complete } = fix;
  const offered = complete
    ? 'The fix comes as suggestions.'
    : 'What lies on the diff comes as suggestions; for all of it, tests included, use `git apply` on this patch.';
  return fitted((share) =>
    paragraphs(
      `### ${headlineIcon(evidence, review)} A fix for the open findings`,
      `${headline(evidence, review)} (on top of ${shortSha(evidence.base.commit)}).`,
      missingList(missing, review),
      list(evidence.tests.fixed, 10, ({ name }) => `From fail to pass: ${code(name)}`),
      quoted(prose(summary)),
      `The App cannot push to a fork. ${missing.length > 0 ? 'This fix is not ready, so it is only shown.' : offered}`,
      patch.length > MAX_PATCH_CHARACTERS * share
        ? 'The whole patch is too large for a comment.'
        : folded('The whole patch', fenced(patch, 'diff')),
    ),
  );
}

/** How the status comment ends when the fix was posted as suggestions. */
export function suggestionsNotice(evidence: Evidence, review?: Review): string {
  return paragraphs(
    `### ${headlineIcon(evidence, review)} The fix is in a review below`,
    `${headline(evidence, review)}.`,
  );
}
