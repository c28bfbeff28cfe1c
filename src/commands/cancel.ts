import { concurrencyGroup } from '../github/branches.ts';
import { readPull } from '../github/pulls.ts';
import { answerQueue } from '../jobs/conversation/groups.ts';
import { decline, reply } from '../jobs/publish/notices.ts';
import type { Job } from '../store/job.ts';
import type { Command } from './command.ts';

export const cancelCommand: Command = {
  name: 'cancel',
  aliases: ['stop'],
  on: 'both',
  help: 'Stops the work on this issue or pull request. So does `/agent stop`.',
  quick: true,
  async run(ctx) {
    const { cancelWork, recordWithdrawal } = await import('../jobs/cancelling.ts');
    const { repository, number, sender, onPull, writtenAt } = ctx.job;
    await recordWithdrawal(ctx.records, number, writtenAt);
    // A command on a pull request waits in the concurrency group of its number until its branch is known.
    const groups = [concurrencyGroup(repository.id, number)];
    if (onPull) groups.push(concurrencyGroup(repository.id, await readPull(ctx.repo, number)));
    const answers = [true, false].map((isDuringRun) => answerQueue(repository.id, number, isDuringRun).group);
    const isUnwanted = (job: Job, group: string) => job.number === number || !answers.includes(group);
    if (!(await cancelWork(ctx, [...groups, ...answers], `${sender} cancelled it.`, isUnwanted)))
      return decline(ctx, 'Nothing is under way here, so there was nothing to cancel.', 'nothing was under way');
    if (onPull) await reply(ctx, 'The work on this pull request was stopped.');
    return { ending: 'done', reason: `the work on #${number} was stopped` };
  },
};
