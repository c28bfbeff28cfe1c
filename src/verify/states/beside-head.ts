import type { InstallSource } from '../../environment/install-source.ts';
import { type Check, withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import type { Session } from '../../environment/session.ts';
import type { Attempts } from '../judge/judge.ts';
import { isEnvironmental, isGreen, toOutcomes } from '../judge/outcome.ts';
import { type AttemptPlan, runAttempt } from './attempt.ts';
import type { Attempt } from './result.ts';

/** Checks to run on head besides those that judge it. */
interface BesideHead extends Pick<AttemptPlan, 'checks' | 'link'> {
  source: InstallSource;
  /** Those of `checks` that are asked about. The others run if these need them. */
  wanted: Check[];
  /** Ends their names in the evidence, where the checks that judge may have the same ones. */
  label: string;
}

/** Runs them in a checkout of their own, and what is red once more. `attempts` are the same runs as the evidence lists them. */
export async function runBesideHead(
  session: Session,
  provisioner: Provisioner,
  { wanted, label, ...plan }: BesideHead,
) {
  const attempts: Attempt[] = [];
  async function once(names: string[], repeat: boolean): Promise<Attempt> {
    const { commit, trust } = plan.source;
    const planned = withPrerequisites(plan.checks, names);
    const checks = planned.map((check) => ({ ...check, name: `${check.name} (${label})` }));
    const attempt = await runAttempt(session, provisioner, { ...plan, state: 'head', commit, trust, checks, repeat });
    attempts.push(attempt);
    const results = attempt.checks.map((one, at) => ({ ...one, run: { ...one.run, name: planned[at]?.name ?? '' } }));
    return { ...attempt, checks: results };
  }
  const first = await once(
    wanted.map(({ name }) => name),
    false,
  );
  const red = [...toOutcomes(first)].flatMap(([name, one]) =>
    isGreen(one) || isEnvironmental(one.result) ? [] : name,
  );
  const results: Attempts = red.length > 0 ? [first, await once(red, true)] : [first];
  return { results, attempts };
}
