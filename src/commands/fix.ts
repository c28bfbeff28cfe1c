import type { Command } from './command.ts';

export const fixCommand: Command = {
  name: 'fix',
  on: 'pull',
  help: 'Fixes the open findings, in a pull request against its branch or, for a fork, as suggestions.',
  takesGuidance: true,
  runsHead: true,
  repeatable: true,
  async run(ctx, pull) {
    const { fixFindings } = await import('../jobs/solve/solve.ts');
    return fixFindings(ctx, pull, ctx.job.guidance);
  },
};
