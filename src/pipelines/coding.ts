import { z } from 'zod';
import { brief, tagged } from '../agent/brief.ts';
import { stop, unlessHalted } from '../agent/halt.ts';
import { coder, finish } from '../agent/roles/coder.ts';
import type { Plan } from '../agent/roles/planner.ts';
import { pathMatcher, whyUnwritable } from '../policy/paths.ts';
import { keepEnds } from '../policy/text.ts';
import type { Change } from '../workspace/repository.ts';
import { checksBrief, planBrief } from './briefs.ts';
import type { Draft } from './draft.ts';
import { hire } from './hiring.ts';
import { requestText, type Task } from './task.ts';
import type { Workshop } from './workshop.ts';

export const CODER = 'coder';
const DIFF_CHARACTERS = 30_000;

/** What one round of the coder left behind. A round that halted has a tree all the same. */
const round = z.object({ tree: z.string(), date: z.string(), finish: finish.optional(), stop: stop.optional() });
export type Round = z.infer<typeof round>;

export function outsideScope(plan: Plan, changes: Pick<Change, 'path'>[]): string[] {
  const inScope = pathMatcher(plan.subtasks.flatMap(({ files }) => files));
  return changes.map(({ path }) => path).filter((path) => !inScope(path));
}

export function unwritable(changes: Change[]): string[] {
  const paths = new Set(changes.flatMap(({ path, before }) => [path, before?.path ?? path]));
  return [...paths].flatMap((path) => whyUnwritable(path) ?? []);
}

/** The coder keeps its context from round to round, so that what failed reaches it as the next message. */
export function hireCoder(shop: Workshop, task: Task, plan: Plan, draft: Draft, subjects: string[]) {
  const { repository, verifier, journal } = shop;
  let shown: string | undefined;

  async function showDiff(): Promise<string | undefined> {
    const edited = await repository.changes(task.start, await draft.checkout.snapshot());
    const present = edited.filter(({ after }) => after).map(({ path }) => path);
    if (present.length > 0) await verifier.format(draft.checkout, present);
    const tree = await draft.checkout.snapshot();
    if (edited.length === 0 || tree === shown) return undefined;
    shown = tree;
    const changes = await repository.changes(task.start, tree);
    const strays = outsideScope(plan, changes);
    return brief(
      'Not finished yet: first read your diff as its reviewer will.',
      tagged('diff', keepEnds(await repository.diff(task.start, tree), DIFF_CHARACTERS)),
      strays.length > 0 &&
        `Outside the plan's files: ${strays.join(', ')}. Undo what the goal does not need; the rest is listed for the maintainer.`,
      ...unwritable(changes).map((why) => `${why} Undo that, or nothing can be published.`),
      await instructions.covering(present),
      'Mend anything that is wrong or needless, then call finish again.',
    );
  }

  const place = { checkout: draft.checkout, writable: true, mayRun: true, installed: () => draft.installed };
  const { conversation, instructions } = hire(shop, place, {
    name: CODER,
    role: coder,
    model: shop.config.model.coder,
    object: showDiff,
    takePatch: () => draft.takePatch(),
  });

  const opening = async () =>
    brief(
      await instructions.covering(plan.subtasks.flatMap(({ files }) => files)),
      checksBrief(verifier.commands),
      tagged('recent_commit_subjects', subjects.slice(0, 8).join('\n')),
      tagged('pull_request_template', task.pullTemplate && keepEnds(task.pullTemplate, 6000)),
      requestText('task', task),
      planBrief(plan),
      task.start !== task.base &&
        `The checkout holds earlier work on this plan (\`git diff ${task.base}\`). Carry on from it: act on the guidance, the maintainers' comments and what the evidence lacks. Your title names what you add; your summary covers the whole change.`,
      tagged('earlier_evidence', task.earlier?.evidence && keepEnds(task.earlier.evidence, 12_000)),
    );

  return (number: number, feedback: string | undefined): Promise<Round> =>
    journal.step(`code:${number}`, round, async () => {
      shop.report({ kind: 'phase', phase: feedback ? 'fixing' : 'coding' });
      await draft.installed;
      const result = await unlessHalted(conversation.ask(number, () => feedback ?? opening()));
      return { tree: draft.tree, date: new Date().toISOString(), ...('stop' in result ? result : { finish: result }) };
    });
}
