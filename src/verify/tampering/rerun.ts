import { linkSteps } from '../../environment/install-source.ts';
import { withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import type { Session } from '../../environment/session.ts';
import type { Flag } from '../../policy/flag.ts';
import type { Findings } from '../judge/findings.ts';
import { allTests, isGreen, testKey, toOutcomes } from '../judge/outcome.ts';
import { runAttempt } from '../states/attempt.ts';
import type { ObservedChange } from '../states/observe.ts';
import { findCodeForTests } from './code-for-tests.ts';

/** Flags code that is written for the tests. It runs the proving tests again only if new code reads its surroundings. */
export async function flagCodeForTests(
  session: Session,
  provisioner: Provisioner,
  change: ObservedChange,
  fixed: Pick<Findings['fixed'][number], 'name' | 'check' | 'file'>[],
): Promise<Flag[]> {
  const { base, head, files } = change;
  async function stillPass(tree: string): Promise<boolean> {
    const own = fixed.flatMap(({ file }) => file ?? []);
    const attempt = await runAttempt(session, provisioner, {
      state: 'head',
      commit: await session.repository.scratchCommit(tree, head.commit),
      source: head,
      link: linkSteps(base, head),
      trust: head.trust,
      checks: withPrerequisites(
        change.checks,
        fixed.map(({ check }) => check),
      ),
      only: own.length === fixed.length ? [...new Set(own)] : undefined,
      repeat: true,
    });
    const outcomes = toOutcomes(attempt);
    const passed = new Set(allTests(outcomes).flatMap((test) => (test.status === 'passed' ? testKey(test) : [])));
    // A check that reports no tests proves by its exit code, under its own name.
    return fixed.every(
      (test) => passed.has(testKey(test)) || (test.name === test.check && isGreen(outcomes.get(test.check))),
    );
  }
  return findCodeForTests(session.repository, { tree: (await change.trees).head, files, fixed, stillPass });
}
