import type { Command } from './command.ts';

/**
 * Checks a pull request's head, whoever its author is. GitHub's Re-run buttons arrive as this command with a commit.
 */
export const verifyCommand: Command = {
  name: 'verify',
  on: 'pull',
  help: 'Runs the checks alone, with no model.',
  runsHead: true,
  checksHead: true,
  repeatable: true,
  async run(ctx, pull) {
    const { rerunCommit } = await import('../jobs/handlers/rerun.ts');
    const { reviewPull } = await import('../jobs/review/review.ts');
    const { commit } = ctx.job;
    return commit ? rerunCommit(ctx, pull, commit) : reviewPull(ctx, pull, () => ({ read: 'nothing' }));
  },
};
