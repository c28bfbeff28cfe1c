import { Halt } from '../agent/halt.ts';
import type { Plan } from '../agent/roles/planner.ts';
import { unapprovedGates } from '../policy/gates.ts';
import { findSecrets } from '../policy/secrets.ts';
import { commitMessage, subjectInStyle } from '../report/commit-message.ts';
import { placeOf } from '../report/wording.ts';
import type { Claim } from '../verify/verifier-contract.ts';
import { readChangedFiles } from '../workspace/changed-files.ts';
import { type Round, unwritable } from './coding.ts';
import type { Task } from './task.ts';
import type { Workshop } from './workshop.ts';

/**
 * Commits a round's tree as one commit on the task's start, so that no abandoned attempt is ever published.
 * Halts if policy forbids the diff, however its files came to be written.
 */
export async function commitRound(shop: Workshop, task: Task, plan: Plan, round: Round, subjects: string[]) {
  const { repository, config } = shop;
  const subject = subjectInStyle(round.finish?.title?.trim() || task.title, subjects, plan.changesBehaviour !== false);
  const changes = await repository.changes(task.start, round.tree);
  if (changes.length === 0) return { commit: task.start, subject };

  const refusals = unwritable(changes);
  if (refusals.length > 0) {
    throw new Halt('blocked', `Nothing was published. ${refusals.join(' ')}`, 'Make that part of the change by hand.');
  }
  const secrets = await findSecrets(await readChangedFiles(repository, changes));
  if (secrets.length > 0) {
    const reason = `Nothing was published, because the change holds what looks like a secret: ${secrets.map(placeOf).join(', ')}.`;
    throw new Halt(
      'blocked',
      reason,
      'If it is real, revoke it. If a test needs one, ask for it to be made at run time.',
    );
  }

  const why = task.start === task.base ? plan.goal : '';
  const message = commitMessage({
    subject,
    why,
    issue: task.issue,
    ...(config.signoff && { signedOffBy: task.author }),
  });
  const parents = task.parents ?? [task.start];
  const commit = await repository.commit({ tree: round.tree, parents, message, author: task.author, date: round.date });
  return { commit, subject };
}

/** What the verifier must hold the App's own work to, beyond the repository's checks. */
export async function claimFor(
  shop: Workshop,
  plan: Plan,
  head: string,
  { finish, seed = [] }: Pick<Round, 'finish'> & Pick<Task, 'seed'> = {},
): Promise<Claim> {
  const files = await readChangedFiles(shop.repository, await shop.repository.changes(shop.base, head));
  const key = (criterion: string) => criterion.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const criteria = plan.acceptance.map((criterion) => ({
    criterion,
    tests: (finish?.covers ?? [])
      .filter((cover) => key(cover.criterion) === key(criterion))
      .flatMap(({ tests }) => tests),
  }));
  // A formatter may lay a seeded test out anew, and more may be added to its file.
  const bare = (text: string) => text.replace(/[\s;,'"`()]/g, '');
  const committed = await shop.repository.blobs(seed.map(({ path }) => `${head}:${path}`));
  const altered = seed
    .filter(({ content }, index) => !bare(String(committed[index])).includes(bare(content)))
    .map(({ path }) => ({ kind: 'repro-altered', path, message: 'The test that reproduced a finding was altered.' }));
  const flags = [...unapprovedGates(plan.gates ?? [], files, shop.config), ...altered];
  return { head, criteria, targets: plan.targets, flags };
}
