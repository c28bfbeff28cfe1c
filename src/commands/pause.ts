import { decline, reply } from '../jobs/publish/notices.ts';
import type { Command } from './command.ts';

export const pauseCommand: Command = {
  name: 'pause',
  on: 'pull',
  help: "Stops the model's reviews of new commits here. The checks still run.",
  quick: true,
  async run(ctx) {
    const { number, sender } = ctx.job;
    await ctx.records.set(number, 'paused', { by: sender });
    await reply(
      ctx,
      'Reviews of this pull request are paused. Each new commit still gets its check run. `/agent resume` ends the pause, and `/agent review` asks for one review.',
    );
    return { ending: 'done', reason: `reviews of #${number} were paused` };
  },
};

export const resumeCommand: Command = {
  name: 'resume',
  aliases: ['unpause'],
  on: 'pull',
  help: 'Has new commits reviewed again.',
  quick: true,
  async run(ctx) {
    const { job, run, records } = ctx;
    if (!(await records.getOnce(run.journal, job.number, 'paused')))
      return decline(ctx, 'Reviews of this pull request are not paused.', 'reviews were not paused');
    await records.delete(job.number, 'paused');
    await reply(
      ctx,
      'Reviews of this pull request are on again. The next one covers what was pushed meanwhile; `/agent review` starts it now.',
    );
    return { ending: 'done', reason: `reviews of #${job.number} were resumed` };
  },
};
