import { unreviewedReasons } from '../pipelines/readiness.ts';
import { review } from '../pipelines/review.ts';
import { checkRunOutput } from '../report/check-run.ts';
import { paragraphs } from '../report/markdown.ts';
import { printable } from '../report/sanitize.ts';
import { evidenceText, reviewText } from '../report/terminal.ts';
import { formatCost } from '../report/wording.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import { withLocalAgent } from './local-agent.ts';
import { paintFor } from './screen.ts';

/** `patchproof review`: verifies and reviews a range of commits, and exits with 0 if the App's check would pass. */
export async function reviewCommand(options: { base: string; head: string; config?: string }, signal: AbortSignal) {
  const local = await LocalRepository.find(process.cwd());
  const { base, head, target } = await local.range(options);
  const subjects = (await local.repository.log(`${base}..${head}`, 50)).map(({ subject }) => subject).reverse();
  const description = { title: 'Its commits:', body: subjects.join('\n'), discussion: [] };
  const { evidence, round, spent, gate } = await withLocalAgent(
    local,
    { trusted: target, configFile: options.config, signal },
    async (context) => ({
      ...(await review(
        { ...context, onto: { commit: target, scope: context.scope } },
        { ...description, base, head, read: 'all' },
      )),
      gate: context.config.gate,
    }),
  );

  const paint = paintFor(process.stdout);
  const missing = unreviewedReasons(round.review);
  const parts = [evidenceText(paint, evidence, round.review), reviewText(paint, round.review)];
  console.log(`\n${paragraphs(...parts, ...missing.map(printable), `Cost: ${formatCost(spent)}`)}`);
  const { conclusion } = checkRunOutput({ evidence, spent, review: round.review }, gate, missing.length === 0);
  return conclusion === 'success' ? 0 : 1;
}
