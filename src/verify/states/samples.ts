// The base is asked which tests it has, and how they end only where head leaves that open. A long suite therefore runs its
// first tests, which shows that it works here, and lists the rest. These rules say which of those have to run after all.
import { isProse } from '../../policy/documentation.ts';
import { fileRole, mayHoldTests } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import type { Attempts } from '../judge/judge.ts';
import {
  type CheckOutcome,
  type CheckOutcomes,
  isGreen,
  pairTests,
  type TestOutcome,
  testKey,
  toOutcomes,
} from '../judge/outcome.ts';
import { fewRelatedTests } from '../proofs/related-tests.ts';
import { type Attempt, type CheckResult, isSampled } from './result.ts';
import { areSlow, besideAny, type TestSelection } from './selection.ts';
import type { Reach } from './side-effects.ts';

const isListed = ({ status }: { status: string }) => status === 'listed';

/** The names of an attempt's suites that are only samples. */
export const sampledSuites = ({ checks }: Attempt): string[] => checks.filter(isSampled).map(({ run }) => run.name);

/** Whether changing these paths could turn a test green, which only the base's own results would show. */
export const mayFixTests = (paths: string[]): boolean =>
  paths.some((path) => fileRole(path) !== 'test' && !isProse(path));

/** Whether a sample may be enough for a change to these paths. It never is for one that brings code and no test. */
export function maySample(changed: string[] | undefined): boolean {
  const isSupport = (path: string) => !/^(source|test)$/.test(fileRole(path));
  return !changed || (!changed.some(isSupport) && (changed.some(mayHoldTests) || !mayFixTests(changed)));
}

/**
 * The files whose listed tests must run on the base: those with a test that head skips or lacks, those that make tests as
 * they run, and those nearest to the change if they are quick. Nothing if it takes the whole suite, as it does to excuse or to blame a failure.
 */
export function findOpenFiles(
  base: CheckOutcome,
  head: CheckOutcome | undefined,
  files: ChangedFile[],
  reach: Reach = 'file',
): string[] | undefined {
  if (reach === 'suite' || head?.condition !== 'sound' || !isGreen(head) || head.result.rewrote.length > 0)
    return undefined;
  const listed = base.cases.filter(isListed);
  const listedFiles = [...new Set(listed.flatMap(({ file }) => file ?? []))];
  const twins = pairTests(listed, head.cases);
  const changed = files.flatMap(({ path, from = path }) => [path, from]);
  const open = [
    ...listed.filter((test) => test.mayHaveSubtests || twins.get(test)?.status !== 'passed'),
    ...findUnlisted(base, head, changed),
  ];
  if (open.some(({ file }) => !file)) return undefined;
  const known = [...new Set(base.cases.flatMap(({ file }) => file ?? []))];
  const beside = reach === 'folder' ? besideAny(changed, known) : [];
  const near = [...changed, ...fewRelatedTests(files, known)];
  const nearest = areSlow(near, new Map([[head.result.run.name, head]])) ? [] : near;
  const wanted = new Set([...open.map(({ file }) => file), ...nearest, ...beside]);
  return listedFiles.filter((file) => wanted.has(file));
}

/** Runs as much of a sampled base as it takes to judge head. `reach` is how far the change may have turned red tests green unseen. */
export async function settleSamples(
  base: Attempts,
  { head, files, reach }: { head: CheckOutcomes; files: ChangedFile[]; reach: Reach },
  run: { whole(suites: string[]): Promise<Attempts>; files(selection: TestSelection): Promise<Attempt> },
): Promise<Attempts> {
  const suites = sampledSuites(base[0]);
  const outcomes = toOutcomes(base[0]);
  const open = suites.map((name) => {
    const sample = outcomes.get(name);
    return { name, only: sample && findOpenFiles(sample, head.get(name), files, reach) };
  });
  const whole = open.flatMap(({ name, only }) => (only ? [] : name));
  const [known, repeat] = whole.length > 0 ? await run.whole(whole) : base;
  const only = [...new Set(open.flatMap((one) => one.only ?? []))];
  const asked = open.flatMap(({ name, only }) => (only?.length ? name : []));
  const settled = only.length > 0 ? withFilesRun(known, await run.files({ suites: asked, only }), only) : known;
  return settled ? [settled, repeat] : run.whole(suites);
}

/** The tests of head that no list could have: a listed test's subtests, and any other that is new in an unchanged file. */
function findUnlisted(base: CheckOutcome, head: CheckOutcome, changed: string[]): TestOutcome[] {
  const parents = new Set(base.cases.filter(isListed).map(testKey));
  const known = new Set(base.cases.map(testKey));
  const isSubtest = (test: TestOutcome) => parents.has(testKey({ ...test, name: test.name.split(' > ')[0] ?? '' }));
  return head.cases.filter(
    (test) => !known.has(testKey(test)) && (isSubtest(test) || !changed.includes(test.file ?? '')),
  );
}

/** An attempt whose samples have a further run's results for some files. Nothing unless those are green and all there. */
export function withFilesRun(sampled: Attempt, further: Attempt, only: string[]): Attempt | undefined {
  const isAsked = ({ file = '' }: { file?: string | undefined }) => only.includes(file);
  const [before, after] = [toOutcomes(sampled), toOutcomes(further)];
  const checks = sampled.checks.map((result) => {
    const open = before.get(result.run.name)?.cases.filter((test) => isListed(test) && isAsked(test)) ?? [];
    const now = after.get(result.run.name);
    if (open.length === 0) return result;
    if (!now?.result.report || !isGreen(now) || pairTests(open, now.cases).size < open.length) return undefined;
    const ran = now.result.report.tests.filter(isAsked);
    return editTests(result, (tests) => [...tests.filter((test) => !isAsked(test)), ...ran]);
  });
  return checks.every((one) => one !== undefined) ? { ...sampled, checks } : undefined;
}

type Tests = NonNullable<CheckResult['report']>['tests'];

function editTests(result: CheckResult, edit: (tests: Tests) => Tests): CheckResult {
  const { report, run } = result;
  if (!report) return result;
  const tests = edit(report.tests);
  const counts = run.tests && !tests.some(isListed) && { tests: { ...run.tests, listed: undefined } };
  return { ...result, run: { ...run, ...counts }, report: { ...report, tests } };
}
