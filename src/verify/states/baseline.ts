import { z } from 'zod';
import type { Check } from '../../environment/environment.ts';
import type { InstallSource } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { isBroken } from '../../environment/runs.ts';
import type { Session } from '../../environment/session.ts';
import type { HostToolchains } from '../../environment/toolchains.ts';
import type { Attempts } from '../judge/judge.ts';
import { type CheckOutcomes, isEnvironmental, isGreen, pairTests, toOutcomes } from '../judge/outcome.ts';
import { runAttempt, withPrerequisites } from './attempt.ts';
import { type Attempt, attempt } from './result.ts';

const stored = z.object({ first: attempt, repeat: attempt.optional() });

/**
 * Runs the base, or takes its results from the cache. A red result excuses a failure on head and can prove a fix, so it
 * is run twice at first, and once more whenever it comes from the cache. `only` are test files to keep to.
 */
export async function runBaseline(
  session: Session,
  provisioner: Provisioner,
  host: HostToolchains,
  source: InstallSource,
  only?: string[],
): Promise<Attempts> {
  const { commit, environment, trust } = source;
  const dependencies = await provisioner.installs.ensure(source);
  const tree = await session.repository.treeId(commit);
  let key = session.cacheKey(
    'base',
    tree,
    environment,
    only,
    host,
    dependencies.map(({ id }) => id),
  );
  const run = (checks: Check[], repeat: boolean) =>
    runAttempt(session, provisioner, {
      state: 'base',
      commit,
      source,
      trust,
      link: environment.link,
      checks,
      only,
      repeat,
    });
  const runRed = (earlier: Attempt, repeat: boolean) => {
    const red = [...toOutcomes(earlier)].filter(([, outcome]) => !isGreen(outcome) && !isEnvironmental(outcome.result));
    const names = red.map(([name]) => name);
    return names.length > 0 ? run(withPrerequisites(environment.checks, names), repeat) : undefined;
  };

  // An entry cannot be overwritten, so the results that replace a stale one are kept under a key made from its id.
  let hit: z.infer<typeof stored> | undefined;
  for (let entry = await session.cache.get(key, stored); entry; entry = await session.cache.get(key, stored)) {
    hit = entry.value;
    key = session.cacheKey('base after', entry.id);
  }
  const today = hit && (await runRed(hit.first, false));
  if (hit && (!today || failsAsBefore(toOutcomes(hit.first, hit.repeat), toOutcomes(today)))) {
    const first = fromCache(hit.first);
    first.checks = first.checks.map((old) => today?.checks.find(({ run }) => run.name === old.run.name) ?? old);
    const repeat = hit.repeat && fromCache(hit.repeat);
    // The installs have been announced already.
    const results = [first, repeat].flatMap((one) =>
      one ? [...one.setup.slice(dependencies.length), ...one.checks] : [],
    );
    for (const result of results) if (result.run.cached) await session.announce(result);
    return [first, repeat];
  }

  const first = await run(environment.checks, false);
  const repeat = await runRed(first, true);
  if (isCacheable(first) && (!repeat || isCacheable(repeat))) await session.cache.put(key, { first, repeat });
  return [first, repeat];
}

/** Whether all that was red every time in the cached runs still is. */
function failsAsBefore(cached: CheckOutcomes, today: CheckOutcomes): boolean {
  return [...today].every(([name, now]) => {
    const was = cached.get(name);
    if (!was || was.flaky) return true;
    const twins = pairTests(was.cases, now.cases);
    return (
      was.condition === now.condition &&
      was.loadFailures.length <= now.loadFailures.length &&
      was.cases.every((test) => test.status !== 'failed' || twins.get(test)?.status === 'failed')
    );
  });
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
