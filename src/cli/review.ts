import { whyUnreviewed } from '../pipelines/readiness.ts';
import { review } from '../pipelines/review.ts';
import { blocks, evidenceText, printable, reviewText } from '../report/terminal.ts';
import { cost } from '../report/wording.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import { exitCodeOf } from './local.ts';
import { withLocalAgent } from './local-agent.ts';
import { paintFor } from './screen.ts';

export async function reviewCommand(options: { base: string; head: string; config?: string }, signal: AbortSignal) {
  const local = await LocalRepository.find(process.cwd());
  const { base, head, target } = await local.range(options);
  const subjects = (await local.repository.log(`${base}..${head}`, 50)).map(({ subject }) => subject).reverse();
  const proposal = { title: 'Its commits:', body: subjects.join('\n'), discussion: [], base, head };
  const { evidence, reviewed, spent } = await withLocalAgent(
    local,
    { trusted: target, configFile: options.config, signal },
    (context) => review(context, proposal),
  );

  const paint = paintFor(process.stdout);
  const findings = 'stop' in reviewed ? printable(whyUnreviewed(reviewed).join('\n')) : reviewText(paint, reviewed);
  console.log(`\n${blocks(evidenceText(paint, evidence), findings, `Cost: ${cost(spent)}`)}`);
  return 'stop' in reviewed ? 1 : exitCodeOf(evidence.verdict);
}
