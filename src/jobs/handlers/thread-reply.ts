import type { Pull } from '../../github/pulls.ts';
import { ensureReply, readOwnThread } from '../../github/threads.ts';
import { answer } from '../../pipelines/answer.ts';
import { noticeMarker } from '../../report/markers.ts';
import { prose } from '../../report/prose.ts';
import type { JobOf } from '../../store/job.ts';
import type { RunOutcome } from '../../store/runs.ts';
import { ignored, type JobContext } from '../context.ts';
import { type Failure, toFailure } from '../errors.ts';
import { readReviewPolicy } from '../review/policy.ts';

/** A maintainer replied in a review thread. If the App started the thread, the reply gets an answer. */
export async function onThreadReply(ctx: JobContext, job: JobOf<'reply'>, pull: Pull): Promise<RunOutcome> {
  const { run, repo, workspaces } = ctx;
  const thread = pull.open && (await readOwnThread(repo, pull.number, job.thread, job.comment));
  if (!thread) return ignored("the thread is not the App's, or its pull request is closed");
  const say = (text: string) => ensureReply(repo, pull.number, job.thread, noticeMarker(`run=${run.id}`), prose(text));
  const fail = async (failure: Failure) => {
    await say(`No answer could be given. ${failure.reason} ${failure.next}`);
    return failure;
  };

  try {
    const source = await workspaces.fetch();
    // A reply is no permission to run a fork's code.
    const mayRun = !pull.fromFork && (await readReviewPolicy(ctx, source.config, pull)).runs;
    const result = await workspaces.openPull(source, pull, (context, base) =>
      answer(context, { ...thread, base, head: pull.head, mayRun }),
    );
    if ('stop' in result) return await fail(result.stop);
    await say(result.answer);
    return { ending: 'done', reason: 'the reply was answered' };
  } catch (error) {
    return fail(toFailure(error, run));
  }
}
