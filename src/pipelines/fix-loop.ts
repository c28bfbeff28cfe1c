import { Halt, type Stop } from '../agent/halt.ts';
import type { Plan } from '../agent/roles/planner.ts';
import { type Evidence, evidence as evidenceSchema } from '../verify/evidence.ts';
import { hireCoder, type Round } from './coding.ts';
import { claimFor, commitRound } from './committing.ts';
import type { Draft } from './draft.ts';
import { feedbackFor } from './next-round.ts';
import type { Task } from './task.ts';
import type { Workshop } from './workshop.ts';

/** Code, commit, verify; failures go back to the coder until it passes, halts or makes no progress. */
export async function codeUntilVerified(shop: Workshop, task: Task, plan: Plan, draft: Draft) {
  const [log, baseTree] = await Promise.all([shop.repository.log(task.base, 20), shop.repository.treeOf(task.base)]);
  const subjects = log.map(({ subject }) => subject);
  const code = hireCoder(shop, task, plan, draft, subjects);
  const verify = (name: string, commit: string, round: Round, failFast: boolean) =>
    shop.journal.step(name, evidenceSchema, async () => {
      shop.report({ kind: 'phase', phase: 'verifying' });
      return shop.verifier.verify({ ...(await claimFor(shop, plan, commit, { ...task, ...round })), failFast });
    });

  const seen: Evidence[] = [];
  let round: Round | undefined;
  let feedback: string | undefined;
  let checked: { commit: string; subject: string; evidence: Evidence } | undefined;
  do {
    const number = seen.length + 1;
    round = after(round, await code(number, feedback));
    if (round.tree === baseTree || (task.seed?.length && round.tree === draft.seeded)) throw nothingChanged(round);
    if (checked?.evidence.head.tree === round.tree) break;
    const { commit, subject } = await commitRound(shop, task, plan, round, subjects);
    checked = { commit, subject, evidence: await verify(`verify:${number}`, commit, round, true) };
    feedback = stopOf(round) ? undefined : feedbackFor(checked.evidence, seen, plan);
    seen.push(checked.evidence);
  } while (feedback);

  // Inside the loop a failure cuts verification short; what is published comes from a full run.
  if (checked.evidence.verdict === 'failed')
    checked.evidence = await verify('verify:all', checked.commit, round, false);
  const { summary = '', description } = round.finish ?? {};
  return { ...checked, summary, description, stop: stopOf(round) };
}

/** A later round keeps the title, summary and coverage of an earlier one unless it gives its own. */
function after(earlier: Round | undefined, round: Round): Round {
  return earlier?.finish ? { ...round, finish: { ...earlier.finish, ...round.finish } } : round;
}

function stopOf({ stop, finish }: Round): Stop | undefined {
  if (stop || !finish?.blocked) return stop;
  const why = typeof finish.blocked === 'string' ? finish.blocked : finish.summary;
  return { ending: 'blocked', reason: `The coder says that it is blocked: ${why}`, next: 'Clear that up.' };
}

function nothingChanged(round: Round): Halt {
  const stop = stopOf(round);
  if (stop) return new Halt(stop.ending, `${stop.reason}\n\nNo file was changed.`, stop.next);
  const reason = `The coder changed no file, so there is nothing to propose. It said: ${round.finish?.summary}`;
  return new Halt('blocked', reason, 'If a change is needed, say more about what is wrong.');
}
