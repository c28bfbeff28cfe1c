import { z } from 'zod';
import { brief, tagged } from '../agent/brief.ts';
import { stop, unlessHalted } from '../agent/halt.ts';
import { reviewer } from '../agent/roles/reviewer.ts';
import { readableDiff } from '../review/diff.ts';
import { review } from '../review/finding.ts';
import { triage } from '../review/triage.ts';
import type { Evidence } from '../verify/evidence.ts';
import { evidenceBrief } from './briefs.ts';
import { hire, type Workshop } from './workshop.ts';

const reviewed = z.union([review, z.object({ stop })]);
export type Reviewed = z.infer<typeof reviewed>;

/** A fresh reviewer reads the change that `evidence` is about. `intent` says what the change is for. */
export function reviewChange(shop: Workshop, evidence: Evidence, intent: string[]): Promise<Reviewed> {
  return shop.journal.step('review', reviewed, async () => {
    shop.report({ kind: 'phase', phase: 'reviewing' });
    const { repository, base } = shop;
    const head = evidence.head.commit;
    const [changes, checkout] = await Promise.all([repository.changes(base, head), shop.workspace.checkout(head)]);
    const { diff, unread } = await readableDiff(repository, base, head, changes);

    let preparing: Promise<unknown> | undefined;
    const installed = () => {
      preparing ??= shop.meanwhile(shop.verifier.prepare(checkout));
      return preparing;
    };
    const options = { name: 'reviewer', role: reviewer, model: shop.config.model.reviewer };
    const { conversation, instructions } = hire(shop, { checkout, writable: true, installed }, options);
    const request = async () =>
      brief(
        await instructions.covering(changes.map(({ path }) => path)),
        ...intent,
        evidenceBrief(evidence, { logs: false }),
        tagged('diff', diff, { base }),
        tagged(
          'not_shown',
          unread
            .slice(0, 50)
            .map(({ path, why }) => `${path}: ${why}`)
            .join('\n'),
        ),
      );

    const result = await unlessHalted(conversation.ask(1, request));
    if ('stop' in result) return result;
    const findings = await triage(result.findings, repository, { base, head, changes });
    return { summary: result.summary, findings, unread, files: changes.length };
  });
}
