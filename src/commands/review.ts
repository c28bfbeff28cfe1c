import type { Command } from './command.ts';

/** Checks and reviews a pull request's head, whoever its author is. */
export const reviewCommand: Command = {
  name: 'review',
  on: 'pull',
  help: "Runs the checks and reviews all of it. For an outsider's, this allows the present commit to run.",
  takesGuidance: true,
  runsHead: true,
  checksHead: true,
  repeatable: true,
  async run(ctx, pull) {
    const { reviewPull } = await import('../jobs/review/review.ts');
    return reviewPull(ctx, pull, () => ({ read: 'all', guidance: ctx.job.guidance }));
  },
};
