import { concurrencyGroup } from '../github/branches.ts';
import { readPull } from '../github/pulls.ts';
import { decline, reply } from '../jobs/publish/notices.ts';
import type { Command } from './command.ts';

export const cancelCommand: Command = {
  name: 'cancel',
  on: 'both',
  help: 'Stops the work on this issue or pull request.',
  quick: true,
  async run(ctx) {
    const { cancelWork, recordWithdrawal } = await import('../jobs/cancelling.ts');
    const { repository, number, sender, onPull, writtenAt } = ctx.job;
    await recordWithdrawal(ctx.records, number, writtenAt);
    // A command on a pull request waits in the concurrency group of its number until its branch is known.
    const groups = [concurrencyGroup(repository.id, number)];
    if (onPull) groups.push(concurrencyGroup(repository.id, await readPull(ctx.repo, number)));
    if (!(await cancelWork(ctx, groups, `${sender} cancelled it.`)))
      return decline(ctx, 'Nothing is under way here, so there was nothing to cancel.', 'nothing was under way');
    if (onPull) await reply(ctx, 'The work on this pull request was stopped.');
    return { ending: 'done', reason: `the work on #${number} was stopped` };
  },
};
