import { z } from 'zod';
import type { Check } from '../../environment/environment.ts';
import type { InstallSource } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { isBroken } from '../../environment/runs.ts';
import type { Session } from '../../environment/session.ts';
import type { HostToolchains } from '../../environment/toolchains.ts';
import type { Attempts } from '../judge/judge.ts';
import { isEnvironmental, isGreen, toOutcomes } from '../judge/outcome.ts';
import { runAttempt, withPrerequisites } from './attempt.ts';
import { type Attempt, attempt } from './result.ts';

const stored = z.object({ first: attempt, repeat: attempt.optional() });

/**
 * Runs the base, or takes its results from the cache. What is red is run twice: a chance failure here would excuse a real one on head, for as long as
 * it stayed in the cache.
 */
export async function runBaseline(
  session: Session,
  provisioner: Provisioner,
  host: HostToolchains,
  source: InstallSource,
): Promise<Attempts> {
  const { commit, environment, trust } = source;
  const { env, services } = session.config;
  const dependencies = await provisioner.installs.ensure(source);
  const tree = await session.repository.treeId(commit);
  const key = session.cacheKey(
    'base',
    tree,
    environment,
    env,
    services,
    host,
    dependencies.map(({ id }) => id),
  );
  const hit = await session.cache.get(key, stored);
  if (hit) {
    const { first, repeat } = hit.value;
    const attempts: Attempts = [fromCache(first), repeat && fromCache(repeat)];
    // The installs have been announced already.
    const results = attempts.flatMap((one) => (one ? [...one.setup.slice(dependencies.length), ...one.checks] : []));
    for (const result of results) await session.announce(result);
    return attempts;
  }

  const run = (checks: Check[], repeat: boolean) =>
    runAttempt(session, provisioner, { state: 'base', commit, source, trust, link: environment.link, checks, repeat });
  const first = await run(environment.checks, false);
  const red = [...toOutcomes(first)].filter(([, outcome]) => !isGreen(outcome) && !isEnvironmental(outcome.result));
  const repeat =
    red.length > 0
      ? await run(
          withPrerequisites(
            environment.checks,
            red.map(([name]) => name),
          ),
          true,
        )
      : undefined;
  if (isCacheable(first) && (!repeat || isCacheable(repeat))) await session.cache.put(key, { first, repeat });
  return [first, repeat];
}

/** Whether the tree alone decided these results, so that another day would give the same. */
function isCacheable({ setup, checks }: Attempt): boolean {
  const hasNoReport = ({ run, report }: Attempt['checks'][number]) =>
    run.kind === 'test' && run.outcome === 'failed' && !report?.complete;
  return !setup.some(isBroken) && !checks.some((result) => isEnvironmental(result) || hasNoReport(result));
}

function fromCache({ setup, checks, rewrote }: Attempt): Attempt {
  const mark = <T extends Pick<Attempt['checks'][number], 'run'>>(one: T) => ({
    ...one,
    run: { ...one.run, cached: true },
  });
  return { rewrote, setup: setup.map(mark), checks: checks.map(mark) };
}
