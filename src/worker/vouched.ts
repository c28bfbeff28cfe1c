import { readDiscussion } from '../github/discussion.ts';
import { readEditors, readLinkedIssues } from '../github/issues.ts';
import { canWrite } from '../github/repository.ts';
import { post } from './publish/replies.ts';
import { getRecord, type Records, setRecord } from './records.ts';
import type { JobContext } from './services.ts';
import { throwIfTransient } from './stopping/waiting.ts';
import { actedAt } from './timing.ts';

type Words = Omit<Records['vouched'], 'at'>;

const WITHHELD =
  'Someone without write access edited this issue after it was handed to the agent, so runs do not use that edit. To use it, remove the label and add it again.';

const EDITOR_UNKNOWN =
  'This issue was edited after it was handed to the agent, and GitHub did not say by whom, so this run does not use that edit. To use it, remove the label and add it again.';

/** A writer's label vouches for the issue's words as they are at that moment. */
export function takeSnapshot(ctx: JobContext, { title, body }: Words): Promise<void> {
  return setRecord(ctx, ctx.run.job.number, 'vouched', { title, body, at: actedAt(ctx.run) });
}

/**
 * What the model may read of the job's issue. A later command carries the present text, but GitHub tells nobody of an
 * edit, so its writer may not have seen that. On an issue that was never labelled, the first command counts as the label.
 */
export async function trustedIssueText(ctx: JobContext, present: Words): Promise<Words> {
  const { number } = ctx.run.job;
  if (!(await getRecord(ctx, number, 'vouched'))) await takeSnapshot(ctx, present);
  const { withheld, ...words } = await withoutOutsidersEdits(ctx, number, present);
  if (withheld) await post(ctx, number, 'withheld', withheld);
  return words;
}

async function withoutOutsidersEdits(ctx: JobContext, issue: number, { title, body }: Words) {
  const { repo } = ctx;
  const known = await getRecord(ctx, issue, 'vouched');
  if (!known || (known.title === title && known.body === body)) return { title, body, withheld: undefined };
  const edited = await readEditors(repo, issue, known.at).catch((error) => {
    throwIfTransient(error, ctx);
    ctx.log.warn({ err: error }, "An issue's edits could not be read, so they are not used.");
  });
  if (!edited) return { title: known.title, body: known.body, withheld: EDITOR_UNKNOWN };
  if (edited === 'writers') return { title, body, withheld: undefined };
  const latest = async (part: keyof Words) => {
    const { text, by } = edited[part];
    if (text === known[part]) return text;
    // A writer who ticks a box saves the whole body, with whatever was put in it before.
    const rights = await Promise.all(by.map((login) => login !== undefined && canWrite(repo, login)));
    return rights.every(Boolean) ? text : known[part];
  };
  const words = { title: await latest('title'), body: await latest('body') };
  await setRecord(ctx, issue, 'vouched', { ...known, ...words });
  const isWhole = words.title === edited.title.text && words.body === edited.body.text;
  return { ...words, withheld: isWhole ? undefined : WITHHELD };
}

/** What was said on an issue or, if `number` is another, on the App's pull request for it, as a writer saw it at `asOf`. */
export async function trustedDiscussion(ctx: JobContext, issue: number, asOf: string, number = issue) {
  const editedBy = (await getRecord(ctx, issue, 'vouched'))?.at ?? asOf;
  return readDiscussion(ctx.repo, number, { asOf, editedBy, reviews: number !== issue });
}

/** The issues that a pull request says it closes. The App's own names the issue that it was made from. */
export async function trustedLinkedIssues(ctx: JobContext, description: string) {
  const issues = (await readLinkedIssues(ctx.repo, description)).map(async ({ number, ...present }) => {
    const { title, body } = await withoutOutsidersEdits(ctx, number, present);
    return { number, title, body };
  });
  return Promise.all(issues);
}
