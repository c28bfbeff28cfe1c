import { matcher } from '../../ecosystems/index.ts';
import { nearest } from '../../ecosystems/shared/folders.ts';
import type { Environment } from '../../environment/environment.ts';
import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { fileRole, isSample } from '../../policy/file-roles.ts';
import { allTests, type CheckOutcomes, covers, type TestOutcome } from './outcome.ts';
import { breaksLate, isWorking, workingSuites } from './working-suites.ts';

const isRunApart = matcher(
  ({ files }) => [files?.typeTests ?? [], files?.integrationTests ?? []].flat(),
  /e2e|integration|cypress|playwright|bench/i,
  // Named like a test, and none.
  /(^|\/)test-(utils?|helpers?|setup|support)\./,
);

/**
 * The spare suites to try on the base, with what they need: those of projects with a test file that no suite reported,
 * or with a suite that breaks late. `missed` are those files, if only they are in question.
 */
export function spareToTry({ spare, checks, projects }: Environment, paths: string[], base: CheckOutcomes) {
  const reported = [...base.values()].filter(isWorking).flatMap(({ cases }) => cases);
  const broken = [...base.values()].filter(breaksLate).flatMap(({ cases }) => cases.flatMap(({ file }) => file ?? []));
  const files = [...new Set(reported.map(({ file }) => file))];
  const missed = paths
    .filter((path) => fileRole(path) === 'test' && !isSample(path) && !isRunApart(path))
    .filter((path) => !files.some((file) => covers({ file }, { file: path })));
  const folders = new Set([...missed, ...broken].map((path) => nearest(projects, path)?.dir));
  const names = spare
    .filter(({ kind }) => kind === 'test')
    .filter(({ project }) => reported.length === 0 || folders.has(projects.find(({ name }) => name === project)?.dir))
    .map(({ name }) => name);
  const isPart = reported.length > 0 && broken.length === 0;
  return { checks: withPrerequisites([...checks, ...spare], names), missed: isPart ? missed : undefined };
}

/**
 * The names of the tried suites that pass a test which no other suite reports, or only one that breaks late. Runners name
 * one test differently, so its file decides.
 */
export function findUsefulSuites(checks: Check[], base: CheckOutcomes, tried: CheckOutcomes): string[] {
  const key = ({ file, name }: TestOutcome) => file ?? `\0${name}`;
  const known = new Set(allTests(base).flatMap((test) => (test.status === 'failed' ? [] : key(test))));
  const isAlone = workingSuites(checks, base).length === 0;
  const ofBroken = new Set([...base.values()].filter(breaksLate).flatMap(({ cases }) => cases.map(key)));
  return [...tried].flatMap(([name, outcome]) => {
    const coversBroken = outcome.condition === 'sound' && outcome.cases.some((test) => ofBroken.has(key(test)));
    const adds = outcome.cases.some((test) => /^(passed|listed)$/.test(test.status) && !known.has(key(test)));
    return adds || coversBroken || (isAlone && isWorking(outcome)) ? name : [];
  });
}

/** An environment with these spare suites among its checks. */
export function withSpareSuites(environment: Environment, names: string[]): Environment {
  const useful = withPrerequisites(environment.spare, names);
  return {
    ...environment,
    checks: [...environment.checks, ...useful],
    spare: environment.spare.filter((check) => !useful.includes(check)),
  };
}
