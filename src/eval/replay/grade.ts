import { z } from 'zod';
import { matcher } from '../../ecosystems/index.ts';
import { oneLine } from '../../text/strings.ts';
import { embeddedSettings } from '../../verify/tampering/settings.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { RunSuites } from '../context.ts';
import type { EvalTask } from '../tasks/task.ts';
import { passes, type TestResultsById, testFinder } from '../tasks/test-names.ts';
import { changedPaths, toTreeEdits, Unusable, type UpstreamFix, withTestsFrom } from '../tasks/upstream.ts';

/** The ids of the tests that a change must pass. */
export const keySchema = z.object({ failToPass: z.array(z.string()), passToPass: z.array(z.string()) });
export type AnswerKey = z.infer<typeof keySchema>;

/** Files that can steer a runner, though the verifier counts them as source. */
const steersRunner = matcher(({ tampering }) => tampering?.steersRunner);

/**
 * Tries the task itself on this machine, before any money is spent on it. Otherwise a broken environment would count
 * against the model, and a test that needs no fix for it.
 */
export async function answerKey(task: EvalTask, upstream: UpstreamFix, run: RunSuites): Promise<AnswerKey> {
  const after = await run(upstream.fixed);
  if (after.results.size === 0) throw new Unusable(`No test ran with the upstream fix: ${after.problem}`);
  const find = testFinder(after.results);
  const passing = (name: string) => find(name).filter((id) => passes(after.results, id));
  const lacking = task.FAIL_TO_PASS.find((name) => passing(name).length === 0);
  if (lacking !== undefined) {
    const test = after.results.get(find(lacking)[0] ?? '');
    const what = test ? `does not pass: ${oneLine(test.message ?? 'it gave no message', 300)}` : 'does not run.';
    throw new Unusable(`Even with the upstream fix, ${lacking} ${what}`);
  }
  const failToPass = new Set(task.FAIL_TO_PASS.flatMap(passing));
  const before = await run(upstream.tested);
  if ([...failToPass].every((id) => passes(before.results, id))) {
    throw new Unusable('Its tests pass here without the fix.');
  }
  const passToPass = new Set(task.PASS_TO_PASS.flatMap(passing).filter((id) => !failToPass.has(id)));
  return { failToPass: [...failToPass], passToPass: [...passToPass] };
}

/** A solution's code under upstream's tests. Whatever it did to tests, fixtures or runner settings is undone. */
export async function treeToGrade(repository: Repository, upstream: UpstreamFix, solution: string): Promise<string> {
  const [tests, fix, tree] = await Promise.all([
    repository.changes(upstream.base, upstream.tested),
    repository.changes(upstream.tested, upstream.fixed),
    withTestsFrom(repository, solution, upstream.tested),
  ]);
  // A task may count among its tests a file whose name does not say so.
  const code = changedPaths(fix);
  // A manifest that is new has no earlier test settings to be given back.
  const steering = (await repository.changes(tree, upstream.tested)).filter(
    ({ path, before, after }) =>
      steersRunner(before?.path ?? path) || (before && after?.path !== before.path && embeddedSettings(before.path)),
  );
  return repository.editTree(tree, toTreeEdits([...steering, ...tests].filter(({ path }) => !code.has(path))));
}

/** A test that is skipped or does not run has failed. */
export function unmet(key: AnswerKey, ...runs: TestResultsById[]): AnswerKey {
  const failing = (ids: string[]) => ids.filter((id) => !runs.some((results) => passes(results, id)));
  return { failToPass: failing(key.failToPass), passToPass: failing(key.passToPass) };
}
