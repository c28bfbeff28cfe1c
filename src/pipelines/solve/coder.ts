import { z } from 'zod';
import { brief, tagged } from '../../agent/brief.ts';
import { coder, type Finish } from '../../agent/roles/coder.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { isLockfile } from '../../policy/generated.ts';
import { keepEnds } from '../../policy/text.ts';
import type { Phase } from '../../report/progress.ts';
import type { Journal } from '../../store/journal.ts';
import { checksBrief, memoryBrief, planBrief } from '../briefs.ts';
import { hire } from '../hiring.ts';
import { filesOf, outsideScope, unwritable } from '../scope.ts';
import { requestText, type Task } from '../task.ts';
import type { Workshop } from '../workshop.ts';
import { type Round, round, roundOn } from './coder-round.ts';
import type { Draft } from './draft.ts';
import { installer } from './packages.ts';

const DIFF_CHARACTERS = 30_000;

/** One piece of work for a coder in a fresh context, on top of `task.start`. */
export interface Order {
  /** Unique in its run: it names the conversation and the steps. */
  name: string;
  task: Task;
  plan: Plan;
  /** The files that this piece may change, if not all of the plan's. */
  scope?: string[];
  /** What this coder is to do, if it is not simply the plan. */
  charge?: string;
  /** The plan's targets and proof are owed by the whole, not by this piece. */
  partial?: boolean;
  /** The tests that earlier coders named for the criteria. */
  covers?: Finish['covers'];
  /** The start is unfinished work, worth verifying even if the coder adds nothing. */
  resumes?: boolean;
  phase?: Phase;
}

/** The coder keeps its context from round to round, so that what failed reaches it as the next message. */
export function hireCoder(shop: Workshop, order: Order, draft: Draft, subjects: string[]) {
  const { repository, verifier, journal } = shop;
  const { name, task, plan, scope = filesOf(plan) } = order;
  const installed = installer(shop, task, plan, draft);
  const ignoredFiles = () => draft.keepPlanned([...filesOf(plan), ...scope]);
  let shown: Set<string> | undefined;

  async function showDiff(): Promise<string | undefined> {
    await installed();
    const asWritten = await draft.snapshot();
    const edited = await repository.changes(task.start, asWritten);
    const present = edited.filter(({ after }) => after).map(({ path }) => path);
    const written = present.filter((path) => !isLockfile(path));
    const formatted = written.length > 0 && (await verifier.format(draft.checkout, written));
    const tree = formatted ? await draft.checkout.snapshot() : asWritten;
    if (edited.length === 0 || (task.seed?.length && tree === draft.seeded) || shown?.has(tree)) return undefined;
    shown?.add(tree);
    const changes = tree === asWritten ? edited : await repository.changes(task.start, tree);
    const strays = outsideScope(scope, changes);
    return brief(
      'Not finished yet: first read your diff as its reviewer will.',
      tagged('diff', keepEnds(await repository.diff(task.start, tree), DIFF_CHARACTERS), { tree }),
      strays.length > 0 &&
        `Outside the plan's files: ${strays.join(', ')}. Undo what the goal does not need; the rest is listed for the maintainer.`,
      ...unwritable(changes).map((why) => `${why} Undo that, or nothing can be published.`),
      await instructions.above(present),
      'Mend anything that is wrong or needless, then call finish again.',
    );
  }

  const onCreate = async (path: string) => (await ignoredFiles()).onCreate(path);
  const place = { checkout: draft.checkout, writable: true, mayRun: true, installed, onCreate };
  const { conversation, instructions } = hire(shop, place, {
    name,
    role: coder,
    model: shop.config.model.coder,
    object: showDiff,
    takePatch: () => draft.takePatch(),
  });

  const opening = async () =>
    brief(
      await instructions.covering(scope),
      checksBrief(verifier.commands),
      memoryBrief(shop, scope.join('\n')),
      tagged('recent_commit_subjects', subjects.slice(0, 8).join('\n')),
      tagged('pull_request_template', task.pullTemplate && keepEnds(task.pullTemplate, 6000)),
      requestText('task', task),
      planBrief(plan),
      order.charge,
    );

  return (number: number, feedback: string | undefined): Promise<Round> =>
    journal.step(`${name}:code:${number}`, round, async () => {
      shop.report({ kind: 'phase', phase: feedback ? 'fixing' : (order.phase ?? 'coding') });
      shown ??= await shownTrees(journal, name);
      const ignored = await ignoredFiles();
      const done = await roundOn(draft, () => conversation.ask(number, () => feedback ?? opening()));
      return { ...done, leftOut: await ignored.leftOut() };
    });
}

/** From the transcript, so that a run that carries on after a crash does not pay for a second look. */
async function shownTrees(journal: Journal, name: string): Promise<Set<string>> {
  const transcript = JSON.stringify(await journal.messages(name, z.unknown()));
  return new Set(transcript.match(/(?<=<diff tree=\\")[\da-f]+/g));
}
