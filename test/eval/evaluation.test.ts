import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NOTHING_SPENT } from '../../src/agent/budget.ts';
import { RetryLater } from '../../src/agent/errors.ts';
import { repositoryConfig } from '../../src/config/repository.ts';
import { createEvalContext } from '../../src/eval/context.ts';
import { buildReport, pinTerms, runRemainingTasks } from '../../src/eval/evaluation.ts';
import { timed } from '../../src/eval/replay/agent.ts';
import { ModelUnavailable } from '../../src/eval/replay/strict-model.ts';
import { ResultStore } from '../../src/eval/result-store.ts';
import { MachineFault } from '../../src/sandbox/machine-fault.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';

/** Tasks whose patches do not apply, so that neither a sandbox nor a model is reached. */
async function makeEvaluation(...ids) {
  const repo = gitRepo({ 'a.js': 'bug\n' });
  const resultStore = await ResultStore.open(tempDir());
  onTestFinished(() => resultStore.close());
  const stop = new AbortController();
  const context = createEvalContext(new Repository(join(repo.dir, '.git')), {
    config: repositoryConfig.parse({}),
    signal: stop.signal,
  });
  const task = { repo: 'a', base_commit: repo.base, problem_statement: 'Fix it', patch: 'No patch', test_patch: '' };
  const entries = ids.map((instance_id) => ({ context, task: { ...task, instance_id } }));
  const evaluation = { kind: 'run', name: 'trial', entries, resultStore, budgetUsd: 25, terms: { host: 'first' } };
  const pay = async (id, usd) => (await resultStore.journal(id)).charge({ ...NOTHING_SPENT, turns: 1, usd });
  async function invoke(changes = {}) {
    const [begun, outcomes] = [[], []];
    const watcher = { begin: (task) => begun.push(task.instance_id), end: (outcome) => outcomes.push(outcome) };
    return { needed: await runRemainingTasks({ ...evaluation, ...changes }, watcher), begun, outcomes };
  }
  return { evaluation, pay, invoke, stop };
}

test('the terms can be corrected until something is paid, and not after', async () => {
  const { evaluation, pay } = await makeEvaluation('one');
  await pinTerms({ ...evaluation, terms: { host: 'mistyped' } });
  await pinTerms(evaluation);
  await pay('one', 1);
  await pinTerms({ ...evaluation, budgetUsd: 50 });
  await expect(pinTerms({ ...evaluation, terms: { host: 'second' } })).rejects.toThrow('another host');
  await expect(pinTerms({ ...evaluation, kind: 'review' })).rejects.toThrow('another kind');
  evaluation.entries[0].task.problem_statement = 'Fix it, in line 1';
  await expect(pinTerms(evaluation)).rejects.toThrow('another version of the task one');
});

test('an unusable task is tried again in each invocation, and the report gives the last reason', async () => {
  const { evaluation, invoke } = await makeEvaluation('one');
  await invoke();
  expect((await buildReport(evaluation)).unusable).toMatchObject([{ reason: expect.stringContaining('Its patch') }]);
  evaluation.entries[0].task.test_patch = 'No patch either';
  expect((await invoke()).begun).toEqual(['one']);
  expect((await buildReport(evaluation)).unusable).toMatchObject([
    { reason: expect.stringContaining('Its test_patch') },
  ]);
});

test('an unusable task that the budget does not cover holds up no task that it does', async () => {
  const { evaluation, pay, invoke } = await makeEvaluation('unusable', 'begun', 'new');
  await invoke({ entries: evaluation.entries.slice(0, 1) });
  await pay('begun', 2);
  expect(await invoke({ budgetUsd: 5 })).toMatchObject({ begun: ['begun'], needed: 7 });
});

test('a review needs the budget of two pipelines', async () => {
  const { invoke } = await makeEvaluation('one');
  expect(await invoke({ kind: 'review', budgetUsd: 9 })).toMatchObject({ begun: [], needed: 10 });
});

test('a task that was paid for is never left out of the count', async () => {
  const { evaluation, pay, invoke } = await makeEvaluation('paid', 'next');
  await pay('paid', 1);
  expect((await invoke()).outcomes.flatMap(Object.keys)).toEqual(['unfinished', 'unusable']);
  expect(await buildReport(evaluation)).toMatchObject({ tasks: 2, results: [], unusable: [{ id: 'next' }] });
});

test('whatever comes of a task after Ctrl-C is not stored', async () => {
  const { evaluation, invoke, stop } = await makeEvaluation('one');
  stop.abort(new Error('Interrupted'));
  await expect(invoke()).rejects.toThrow('Interrupted');
  expect((await buildReport(evaluation)).unusable).toEqual([]);
});

const SHORTAGES = [
  ['processes', new RetryLater('The machine ran short of processes.', 'Raise the limit.', 0)],
  ['memory', new MachineFault('memory')],
  ['disk space', Object.assign(new Error('ENOSPC'), { code: 'ENOSPC', syscall: 'write' })],
];

test.each(SHORTAGES)('a task for which the machine lacks %s is unfinished, and is tried again', async (name, fault) => {
  const { evaluation, invoke } = await makeEvaluation('one');
  vi.spyOn(evaluation.entries[0].context.source.git, 'text').mockRejectedValueOnce(fault);
  expect((await invoke()).outcomes).toEqual([{ unfinished: expect.stringContaining(`ran short of ${name}`) }]);
  expect(await buildReport(evaluation)).toMatchObject({ tasks: 1, results: [], unusable: [] });
  expect((await invoke()).begun).toEqual(['one']);
});

test.each(SHORTAGES)(
  'a pipeline that runs short of %s has not failed its task, unlike one with a bug',
  async (_, fault) => {
    const { evaluation } = await makeEvaluation('one');
    const journal = await evaluation.resultStore.journal('one');
    const throwing = (error) => timed(evaluation.entries[0].context, { journal }, () => Promise.reject(error));
    await expect(throwing(fault)).rejects.toBe(fault);
    expect(await throwing(new Error('A bug'))).toMatchObject({ fault: expect.stringContaining('A bug') });
  },
);

test('a model that is unavailable stops the whole evaluation', async () => {
  const { evaluation, invoke } = await makeEvaluation('one', 'two');
  const outage = new ModelUnavailable('The API is down.', 'Try later.', 0);
  vi.spyOn(evaluation.entries[0].context.source.git, 'text').mockRejectedValueOnce(outage);
  await expect(invoke()).rejects.toBe(outage);
});

test('the verifier is asked to throw a fault of the machine, and not to give a verdict on it', async () => {
  const { evaluation } = await makeEvaluation('one');
  expect(evaluation.entries[0].context.executionHost.canWait).toBe(true);
});
