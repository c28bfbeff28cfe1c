import { z } from 'zod';
import { pullOrigin } from '../../github/branches.ts';
import { hasFailed, readCiChecks, readCiLog } from '../../github/ci.ts';
import { findOwnPull, openPullsAgainst, type Pull, pullFacts } from '../../github/pulls.ts';
import { task } from '../../pipelines/task.ts';
import { excuseFor, failureIn } from '../../policy/ci-failure.ts';
import { conflictByHandNotice, noAttemptsLeftNotice, unrelatedCiFailureNotice } from '../../report/notices.ts';
import type { JobOf } from '../../store/job.ts';
import { continuePull } from '../assignment.ts';
import { conflictWithBase, lookAtBase } from '../conflicts.ts';
import { post } from '../publish/replies.ts';
import { getRecord, type Records, setRecord } from '../records.ts';
import { holdBackIfBaseRewritten } from '../rewritten-base.ts';
import { ignored, type JobContext, type RunOutcome } from '../services.ts';
import { solveJob } from '../solve-job.ts';
import { type FetchedRepository, fetchRepository } from '../source.ts';
import { abandonTask } from '../stopping/endings.ts';
import { toFailure } from '../stopping/trouble.ts';

type Cause = Records['attempts'][number]['cause'];

/** What to do about something that happened to one of the App's pull requests. */
const course = z.union([
  z.object({ ignore: z.string(), notice: z.string().optional() }),
  task.pick({ guidance: true, cause: true }).extend({ about: z.string() }),
]);
type Course = z.infer<typeof course>;

/** A branch moved, so each of the App's pull requests against it gets a look, in its own lane. */
export async function onPush(ctx: JobContext, { branch }: JobOf<'push'>): Promise<RunOutcome> {
  const { repo, run, records } = ctx;
  const open = await records.numbers(run.job.repository.id, 'work', 'fate');
  const pulls = open.length > 0 ? await openPullsAgainst(repo, branch) : [];
  const own = pulls.filter((pull) => pullOrigin(pull, repo.bot));
  for (const pull of own) await lookAtBase(ctx, pull);
  return ignored(
    own.length > 0 ? 'the pull requests against this branch get a look' : 'no work is against this branch',
  );
}

/** A base that git can merge by itself is left alone: GitHub does that when the pull request is merged. */
export function onBaseMoved(ctx: JobContext, pull: Pull): Promise<RunOutcome> {
  return followThrough(ctx, pull, 'conflicts', async (source) => {
    const removed = await holdBackIfBaseRewritten(ctx, source, pull);
    if (removed) return { ignore: 'the base was rewritten', notice: removed };
    const conflict = await conflictWithBase(ctx, source, pull);
    if (!conflict) return { ignore: 'nothing conflicts' };
    if (!conflict.mayMerge)
      return { ignore: 'the base changed a workflow', notice: conflictByHandNotice(pull.baseBranch, conflict.paths) };
    return { about: `${conflict.head} ${conflict.tip}`, cause: 'conflict' };
  });
}

export function onChangesRequested(ctx: JobContext, { guidance }: JobOf<'changes'>, pull: Pull): Promise<RunOutcome> {
  return followThrough(ctx, pull, 'reviews', async () => ({ about: ctx.run.id, guidance }));
}

export async function onFailedCi(ctx: JobContext, job: JobOf<'ci'>): Promise<RunOutcome> {
  const { repo, run } = ctx;
  const pull = await run.journal.step(
    'pull',
    pullFacts.nullable(),
    async () => (await findOwnPull(repo, job.branch)) ?? null,
  );
  if (pull?.head !== job.commit) return ignored('the commit is not the head of an open pull request');

  return followThrough(ctx, pull, 'ci', async () => {
    const [checks, assessment] = await Promise.all([
      readCiChecks(repo, job.commit),
      getRecord(ctx, pull.number, 'assessment'),
    ]);
    const check = checks.find(({ id }) => id === job.check);
    if (!check || assessment?.evidence.head.commit !== job.commit)
      return { ignore: 'the commit has no evidence to start from' };
    const { evidence } = assessment;
    if (evidence.verdict === 'failed') return { ignore: 'the evidence shows the failure already' };
    const [text, onBase] = await Promise.all([readCiLog(repo, check), readCiChecks(repo, evidence.base.commit)]);
    const log = failureIn(text);
    const isSame = ({ name, app }: typeof check) => name === check.name && app?.slug === check.app?.slug;
    const attempts = checks.filter((other) => isSame(other) && other.check_suite?.id === check.check_suite?.id);
    const excuse = excuseFor({
      log,
      passedToo: attempts.some(({ conclusion }) => conclusion === 'success'),
      failsOnBase: hasFailed(onBase.find(isSame)?.conclusion),
      flakyTests: evidence.tests.flaky.map(({ name }) => name),
    });
    if (excuse) return { ignore: excuse.why, notice: unrelatedCiFailureNotice(check.name, job.commit, excuse) };
    return { about: job.commit, cause: { check: check.name, log } };
  });
}

/** Starts a fix if the repository wants one, `choose` finds something to fix, and the pull request has attempts left. */
async function followThrough(
  ctx: JobContext,
  pull: Pull,
  cause: Cause,
  choose: (source: FetchedRepository) => Promise<Course>,
) {
  const { repo, run } = ctx;
  const origin = pullOrigin(pull, repo.bot);
  if (!origin || !pull.open) return ignored("the pull request is closed, or is not the App's");
  const source = await fetchRepository(ctx).catch((error) => toFailure(error, ctx));
  // Nobody asked for this run, so nobody is told that it could not begin.
  if ('ending' in source) return (await abandonTask(ctx, source)) ? source : ignored(source.reason);
  const { follow } = source.config;

  const chosen = await run.journal.step('course', course, async (): Promise<Course> => {
    if (!follow[cause]) return { ignore: `follow.${cause} is off` };
    if (!(await getRecord(ctx, pull.number, 'work'))) return { ignore: 'its plan is not known' };
    const wanted = await choose(source);
    if ('ignore' in wanted) return wanted;
    const all = ((await getRecord(ctx, pull.number, 'attempts')) ?? []).filter((attempt) => attempt.run !== run.id);
    const earlier = all.filter((attempt) => attempt.cause === cause);
    if (earlier.some(({ about }) => about === wanted.about)) return { ignore: 'this was tried already' };
    if (earlier.length >= follow.attempts)
      return { ignore: 'no attempts are left', notice: noAttemptsLeftNotice(cause, follow.attempts) };
    await setRecord(ctx, pull.number, 'attempts', [...all, { run: run.id, cause, about: wanted.about }]);
    return wanted;
  });
  if (!('ignore' in chosen))
    return solveJob(ctx, source, origin, () => continuePull(ctx, source, pull, origin, chosen), pull.number);
  if (chosen.notice) await post(ctx, pull.number, cause, chosen.notice);
  return ignored(chosen.ignore);
}
