import { FatalError } from '../../agent/errors.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { findSecrets } from '../../policy/secrets.ts';
import { commitMessage, subjectInStyle } from '../../report/commit-message.ts';
import { locationText } from '../../report/wording.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { PipelineContext } from '../context.ts';
import { unwritableReasons } from '../scope.ts';
import type { Task } from '../task.ts';
import type { CoderRound } from './coder.ts';

/** The subjects of the latest commits, whose style the App's own follow. */
export async function recentSubjects(repository: Repository, base: string): Promise<string[]> {
  return (await repository.log(base, 20)).map(({ subject }) => subject);
}

/** Throws a `FatalError` if a tree changes a protected path or adds a secret, whichever tool or command wrote it. */
export async function requirePublishable(repository: Repository, from: string, tree: string): Promise<void> {
  const changes = await repository.changes(from, tree);
  const refusals = unwritableReasons(changes);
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

/** Commits a tree as the task's author. The caller stores the date, so that a resumed run makes the same commit. */
export function commitAs(
  { repository, config }: Pick<PipelineContext, 'repository' | 'config'>,
  { author, issue }: Pick<Task, 'author' | 'issue'>,
  { subject, why = '', ...rest }: { tree: string; parents: string[]; date: string; subject: string; why?: string },
): Promise<string> {
  const message = commitMessage({ subject, why, issue, ...(config.signoff && { signedOffBy: author }) });
  return repository.commit({ ...rest, message, author });
}

/** Commits a round's tree as one commit on the task's start, so that no abandoned attempt is ever published. */
export async function commitRound(
  pipeline: Pick<PipelineContext, 'repository' | 'config'>,
  task: Task,
  plan: Plan,
  round: CoderRound,
  subjects: string[],
) {
  const { tree, date, finish } = round;
  const subject = subjectInStyle(finish?.title?.trim() || task.title, subjects, plan.changesBehaviour !== false);
  if (tree === (await pipeline.repository.treeId(task.start))) return { subject, commit: task.start };
  await requirePublishable(pipeline.repository, task.start, tree);
  const why = task.start === task.base ? plan.goal : '';
  return {
    subject,
    commit: await commitAs(pipeline, task, { tree, date, subject, why, parents: task.parents ?? [task.start] }),
  };
}
