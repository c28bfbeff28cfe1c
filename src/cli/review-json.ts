import { openFindings, type Review } from '../review/record.ts';

/** A review as `run --json` and `review --json` give it. docs/cli.md promises these fields. */
export function reviewJson(review: Review) {
  const findings = openFindings(review).map(({ path, line, severity, title, body, suggestion, proof }) => ({
    path,
    line,
    severity,
    title,
    body,
    suggestion,
    reproduced: proof !== undefined,
  }));
  return { summary: review.summary, findings, unread: review.unread };
}
