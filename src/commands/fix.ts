import { z } from 'zod';
import { pullOrigin } from '../github/branches.ts';
import type { Command } from './command.ts';

export const fixCommand: Command = {
  name: 'fix',
  on: 'pull',
  help: {
    'a pull request': 'Fixes the open findings, in a pull request against its branch or, for a fork, as suggestions.',
    "a finding's thread": 'Fixes that finding alone, the way the thread decided.',
  },
  takesGuidance: true,
  runsHead: true,
  repeatable: true,
  async run(ctx, pull) {
    const { continuePull, fixFindings } = await import('../jobs/solve/solve.ts');
    const { findFindingsToFix } = await import('../jobs/solve/assignments.ts');
    const { job, run, repo } = ctx;
    const issue = pullOrigin(pull, repo.bot);
    // On the App's own pull request, "/agent fix the typo" needs no finding.
    const isRequest = async () =>
      Boolean(job.guidance || job.thread) && (await findFindingsToFix(ctx, pull.number)).findings.length === 0;
    if (issue && (await run.journal.step('request', z.boolean(), isRequest)))
      return continuePull(ctx, pull, {
        issue,
        guidance: `Fix ${job.guidance || 'what the latest comment on a line asks for.'}`,
      });
    return fixFindings(ctx, pull, job.guidance);
  },
};
