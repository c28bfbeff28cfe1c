import { FatalError } from '../../agent/errors.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { findSecrets } from '../../policy/secrets.ts';
import { commitMessage, subjectInStyle } from '../../report/commit-message.ts';
import { locationText } from '../../report/wording.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { PipelineContext } from '../context.ts';
import { unwritable } from '../scope.ts';
import type { Task } from '../task.ts';
import type { CoderRound } from './coder-round.ts';

export async function recentSubjects({ repository, base }: PipelineContext): Promise<string[]> {
  return (await repository.log(base, 20)).map(({ subject }) => subject);
}

/** Halts if policy forbids what the model made of a tree, however its files came to be written. */
export async function requirePublishable({ repository }: PipelineContext, from: string, tree: string): Promise<void> {
  const changes = await repository.changes(from, tree);
  const refusals = unwritable(changes);
  if (refusals.length > 0) {
    throw new FatalError(
      'blocked',
      `Nothing was published. ${refusals.join(' ')}`,
      'Make that part of the change by hand.',
    );
  }
  const secrets = await findSecrets(await readChangedFiles(repository, changes));
  if (secrets.length > 0) {
    const reason = `Nothing was published, because the change holds what looks like a secret: ${secrets.map(locationText).join(', ')}.`;
    throw new FatalError(
      'blocked',
      reason,
      'If it is real, revoke it. If a test needs one, ask for it to be made at run time.',
    );
  }
}

/** With its date stored, a commit comes out the same when a run carries on elsewhere. */
export function commitAs(
  { repository, config }: PipelineContext,
  { author, issue }: Task,
  { subject, why = '', ...rest }: { tree: string; parents: string[]; date: string; subject: string; why?: string },
): Promise<string> {
  const message = commitMessage({ subject, why, issue, ...(config.signoff && { signedOffBy: author }) });
  return repository.commit({ ...rest, message, author });
}

/** Commits a round's tree as one commit on the task's start, so that no abandoned attempt is ever published. */
export async function commitRound(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  round: CoderRound,
  subjects: string[],
) {
  const { tree, date, finish } = round;
  const subject = subjectInStyle(finish?.title?.trim() || task.title, subjects, plan.changesBehaviour !== false);
  if (tree === (await pipeline.repository.treeId(task.start))) return { subject, commit: task.start };
  await requirePublishable(pipeline, task.start, tree);
  const why = task.start === task.base ? plan.goal : '';
  return {
    subject,
    commit: await commitAs(pipeline, task, { tree, date, subject, why, parents: task.parents ?? [task.start] }),
  };
}
