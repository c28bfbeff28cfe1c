import { readDiscussion } from '../../github/discussion.ts';
import { readEditors, readLinkedIssues } from '../../github/issues.ts';
import { canWrite } from '../../github/repository.ts';
import type { ContextWith } from '../context.ts';
import { warnUnlessTransient } from '../errors.ts';
import { postNotice } from '../publish/notices.ts';
import type { StoredRecord } from '../records.ts';
import { actedAt } from './timing.ts';

// The model reads only text that a maintainer has seen. Labelling an issue takes a trusted snapshot of it, and a later
// edit counts only if a maintainer made it.

type IssueText = Omit<StoredRecord<'vouched'>, 'at'>;
type Context = ContextWith<'run' | 'repo' | 'records'>;

const OUTSIDER_EDITED =
  'Someone without write access edited this issue after it was handed to the agent, so runs do not use that edit. To use it, remove the label and add it again.';

const EDITOR_UNKNOWN =
  'This issue was edited after it was handed to the agent, and GitHub did not say by whom, so this run does not use that edit. To use it, remove the label and add it again.';

/** Stores the text of the job's issue as its trusted snapshot. */
export function takeSnapshot({ run, records }: Context, { title, body }: IssueText): Promise<void> {
  return records.set(run.job.number, 'vouched', { title, body, at: actedAt(run) });
}

/**
 * What the model may read of the job's issue. A later command carries the present text, but GitHub tells nobody of an
 * edit, so its sender may not have seen that. On an issue that was never labelled, the first command counts as the
 * label.
 */
export async function trustedIssueText(ctx: Context, present: IssueText): Promise<IssueText> {
  const { number } = ctx.run.job;
  if (!(await ctx.records.get(number, 'vouched'))) await takeSnapshot(ctx, present);
  const { title, body, notice } = await withoutOutsidersEdits(ctx, number, present);
  if (notice) await postNotice(ctx, number, 'withheld', notice);
  return { title, body };
}

/** An issue's text without the edits that no maintainer made since its snapshot, and a notice if there were any. */
export async function withoutOutsidersEdits(
  { run, repo, records }: Context,
  issue: number,
  { title, body }: IssueText,
): Promise<IssueText & { notice?: string }> {
  const snapshot = await records.get(issue, 'vouched');
  if (!snapshot || (snapshot.title === title && snapshot.body === body)) return { title, body };
  const edits = await readEditors(repo, issue, snapshot.at).catch(
    warnUnlessTransient(run, "An issue's edits could not be read, so they are not used."),
  );
  if (!edits) return { ...snapshot, notice: EDITOR_UNKNOWN };
  if (typeof edits === 'string') return { title, body };
  const latestTrusted = async (part: keyof IssueText) => {
    const { text, by } = edits[part];
    if (text === snapshot[part]) return text;
    // A maintainer who ticks a box saves the whole body, with whatever was put in it before. So every editor counts.
    const rights = await Promise.all(by.map((login) => login !== undefined && canWrite(repo, login)));
    return rights.every(Boolean) ? text : snapshot[part];
  };
  const trusted = { title: await latestTrusted('title'), body: await latestTrusted('body') };
  await records.set(issue, 'vouched', { ...snapshot, ...trusted });
  const isWhole = trusted.title === edits.title.text && trusted.body === edits.body.text;
  return { ...trusted, notice: isWhole ? undefined : OUTSIDER_EDITED };
}

/**
 * What was said on an issue or, if `number` is another, on the App's pull request for it, as a maintainer saw it at
 * `asOf`.
 */
export async function trustedDiscussion({ repo, records }: Context, issue: number, asOf: string, number = issue) {
  const editedBy = (await records.get(issue, 'vouched'))?.at ?? asOf;
  return readDiscussion(repo, number, { asOf, editedBy, reviews: number !== issue });
}

/** The issues that a pull request says it closes. The App's own names the issue that it was made from. */
export async function trustedLinkedIssues(ctx: Context, description: string) {
  const issues = (await readLinkedIssues(ctx.repo, description)).map(async ({ number, ...present }) => {
    const { title, body } = await withoutOutsidersEdits(ctx, number, present);
    return { number, title, body };
  });
  return Promise.all(issues);
}
