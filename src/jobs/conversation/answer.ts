import { pullOrigin } from '../../github/branches.ts';
import { StickyComment } from '../../github/comments.ts';
import { readDiscussion } from '../../github/discussion.ts';
import { type Pull, readPull } from '../../github/pulls.ts';
import { readThread } from '../../github/threads.ts';
import { answer } from '../../pipelines/answer.ts';
import { readIntent } from '../../policy/intent.ts';
import { answerNotice } from '../../report/conversation-notices.ts';
import { EVIDENCE_PREFIX, STATUS_MARKER } from '../../report/markers.ts';
import { prose } from '../../report/prose.ts';
import { isAboutPull, type JobOf } from '../../store/job.ts';
import type { RunOutcome } from '../../store/runs.ts';
import type { JobContext } from '../context.ts';
import { type Failure, toFailure } from '../errors.ts';
import { respond } from '../publish/notices.ts';
import { branchHead, type FetchedRepository } from '../repository/fetched.ts';
import { readReviewPolicy } from '../review/policy.ts';
import { trustedDiscussion, trustedIssueText } from '../trust/issue-text.ts';
import { actedAt } from '../trust/timing.ts';

type Posted = JobOf<'remark' | 'reply'>;

const lastComment = ({ sender, text = '' }: Posted) => ({ author: sender, maintainer: true, text });

/**
 * Has the responder answer a comment where it was made. Returns `change` if the comment asks for one that a coder can
 * make: on the App's open pull request, or where one `isWorking`.
 */
export async function answerComment(ctx: JobContext, job: Posted, isWorking: boolean): Promise<RunOutcome | 'change'> {
  const { run, repo, workspaces } = ctx;
  const say = (text: string) => respond(ctx, job, `answer=${run.id}`, text);
  const fail = async (failure: Failure) => {
    const isCancelled = failure.ending === 'cancelled';
    if (!isCancelled || job.addressed) await say(prose(`No answer could be given. ${failure.reason} ${failure.next}`));
    return failure;
  };
  try {
    const source = await workspaces.fetch();
    const pull = isAboutPull(job) ? await readPull(repo, job.number) : undefined;
    const result = await (pull ? askAboutPull(ctx, source, job, pull) : askAboutIssue(ctx, source, job));
    if ('stop' in result) return await fail(result.stop);

    const isClosed = pull ? !pull.open : job.kind === 'remark' && job.closed;
    const canChange = !isClosed && (pull ? pullOrigin(pull, repo.bot) !== undefined : isWorking);
    // If the responder does not say, the wording decides. In a thread, a statement is part of a discussion.
    const intent = readIntent(job.text ?? '');
    const isWanted =
      result.change ?? (intent === 'request' || (intent === 'statement' && canChange && job.kind === 'remark'));
    const unmet = isClosed ? 'closed' : pull ? 'pull' : 'issue';
    await say(answerNotice(result.answer, isWanted && !canChange ? unmet : undefined));
    return isWanted && canChange ? 'change' : { ending: 'done', reason: 'the comment was answered' };
  } catch (error) {
    return fail(toFailure(error, run));
  }
}

async function askAboutPull(ctx: JobContext, source: FetchedRepository, job: Posted, pull: Pull) {
  const { run, repo, workspaces } = ctx;
  const { number, title, body, head } = pull;
  const [thread, discussion, report, policy] = await Promise.all([
    job.kind === 'reply' ? readThread(repo, number, job.thread, job.comment) : undefined,
    job.kind === 'reply' ? [] : readDiscussion(repo, number, { asOf: actedAt(run), reviews: true }),
    new StickyComment(repo, number, EVIDENCE_PREFIX).read(),
    readReviewPolicy(ctx, source.config, pull),
  ]);
  const inquiry = {
    head,
    subject: { title, body, discussion: discussion.filter(({ text }) => text !== job.text) },
    report,
    path: thread?.path,
    comments: thread?.comments ?? [lastComment(job)],
    // A question is no permission to run a fork's code.
    mayRun: !pull.fromFork && policy.runs,
  };
  return workspaces.openPull(source, pull, (context, base) => answer(context, { ...inquiry, base }));
}

async function askAboutIssue(ctx: JobContext, source: FetchedRepository, job: Posted) {
  const { run, repo, workspaces } = ctx;
  const [text, discussion, report] = await Promise.all([
    trustedIssueText(ctx, job.issue ?? { title: '', body: '' }),
    trustedDiscussion(ctx, job.number, actedAt(run)),
    new StickyComment(repo, job.number, STATUS_MARKER).read(),
  ]);
  const branch = source.config.base ?? source.defaultBranch;
  const base = branchHead(source, branch, 'Create it, or correct `base` in `.github/agent.yml`.');
  const subject = { ...text, discussion: discussion.filter((comment) => comment.text !== job.text) };
  const inquiry = { base, head: base, subject, report, comments: [lastComment(job)], mayRun: true };
  return workspaces.open(source, (context) => answer(context, inquiry));
}
