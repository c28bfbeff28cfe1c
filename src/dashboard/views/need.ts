import { type Content, html } from '../../html/html.ts';
import { fullName, type ListedRun } from '../listed-run.ts';
import { prose } from './components.ts';

/** What a waiting run needs and how to give it. Nothing for any other run. */
export function needText({ wait, job, reason }: ListedRun, githubUrl: string): Content {
  if (!wait?.open) return undefined;
  const issue = html`<a href="${githubUrl}/${fullName(job.repository)}/issues/${wait.number}">#${wait.number}</a>`;
  return wait.needs === 'answer'
    ? html`The planner asks: ${prose(reason ?? '')} Answer in a comment on ${issue}.`
    : html`Its plan needs approval. Comment <code>/agent approve</code> on ${issue}, or <code>/agent retry</code> with what to change.`;
}
