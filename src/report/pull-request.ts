import type { Review } from '../review/record.ts';
import { withoutHidden } from '../text/hidden.ts';
import type { Evidence } from '../verify/evidence.ts';
import { headlineIcon } from './evidence-comment.ts';
import { inline, list, paragraphs } from './markdown.ts';
import { READINESS_END, READINESS_START } from './markers.ts';
import { prose } from './prose.ts';
import { headline, shortSha, staleText } from './wording.ts';

const MAX_DESCRIPTION_CHARACTERS = 12_000;

/** Where the App's own pull request stands. */
export interface Readiness {
  evidence: Evidence;
  review?: Review;
  /** Empty when the pull request is ready. */
  missing: string[];
  supersededBy?: string;
}

export function missingList(missing: string[]): string {
  return list(missing, 10, (line) => inline(line, 800));
}

function readiness({ evidence, review, missing, supersededBy }: Readiness): string {
  if (supersededBy) return paragraphs(READINESS_START, `⏳ **${staleText(evidence, supersededBy)}.**`, READINESS_END);
  const verdict = `${headlineIcon(evidence, review)} **${headline(evidence, review)}** (at ${shortSha(evidence.head.commit)}; see the evidence comment).`;
  const draft = missing.length > 0 && `**This is not ready to merge.**\n\n${missingList(missing)}`;
  return paragraphs(READINESS_START, verdict, draft, READINESS_END);
}

/** The description of the App's own pull request: what it closes, where it stands, and the model's summary. */
export function pullDescription(
  origin: { number: number; closes: boolean },
  state: Readiness,
  texts: { summary: string; description?: string; template?: string },
): string {
  const { summary, description, template } = texts;
  const text = template ? (description ?? underFirstHeading(template, summary)) : summary;
  return paragraphs(
    origin.closes ? `Closes #${origin.number}.` : `This addresses the review findings on #${origin.number}.`,
    readiness(state),
    text && '_The model wrote the description below; it is not evidence._',
    prose(text, MAX_DESCRIPTION_CHARACTERS),
  );
}

/** An existing description with its verdict brought up to date, and everything that people wrote kept. */
export function withReadiness(description: string, state: Readiness): string {
  const start = description.indexOf(READINESS_START);
  const end = description.indexOf(READINESS_END, start);
  if (start < 0 || end < 0) return description;
  return description.slice(0, start) + readiness(state) + description.slice(end + READINESS_END.length);
}

/** Puts the summary into a template that the model did not fill in. Its boxes stay unticked, as nobody checked them. */
function underFirstHeading(template: string, summary: string): string {
  const headings = [...template.matchAll(/^#{1,6} .*$/gm)];
  const heading = headings.find(([text]) => /what|summary|descri|change|overview/i.test(text)) ?? headings[0];
  const at = heading ? heading.index + heading[0].length : 0;
  return paragraphs(template.slice(0, at), prose(summary), withoutHidden(template.slice(at)).trim());
}

/** How a run that ended in a pull request reads on its issue. */
export function pullNotice(pull: number, { evidence, review, missing }: Readiness): string {
  return paragraphs(
    `### ${headlineIcon(evidence, review)} #${pull} is ${missing.length > 0 ? 'a draft' : 'ready for review'}`,
    `${headline(evidence, review)}.`,
    missingList(missing),
    missing.length > 0
      ? `**Next:** read the evidence on #${pull}. To send the agent back to work, comment \`/agent retry\` there, with guidance after it.`
      : `**Next:** read the evidence on #${pull}, and merge if you agree.`,
  );
}
