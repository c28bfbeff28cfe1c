import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NOTHING_SPENT } from '../../src/agent/budget.ts';
import { RetryLater } from '../../src/agent/errors.ts';
import { repositoryConfig } from '../../src/config/repository.ts';
import { buildReport, pinTerms, runRemainingTasks } from '../../src/eval/evaluation.ts';
import { timed } from '../../src/eval/replay/agent.ts';
import { ModelUnavailable } from '../../src/eval/replay/strict-model.ts';
import { openEvalRepository } from '../../src/eval/repository.ts';
import { ResultStore } from '../../src/eval/result-store.ts';
import { MachineFault } from '../../src/sandbox/machine-fault.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';

/** Tasks whose patches do not apply, so that neither a sandbox nor a model is reached. */
async function campaignOf(...ids) {
  const repo = gitRepo({ 'a.js': 'bug\n' });
  const resultStore = await ResultStore.open(tempDir());
  onTestFinished(() => resultStore.close());
  const stop = new AbortController();
  const site = openEvalRepository(new Repository(join(repo.dir, '.git')), {
    config: repositoryConfig.parse({}),
    signal: stop.signal,
  });
  const task = { repo: 'a', base_commit: repo.base, problem_statement: 'Mend it', patch: 'No patch', test_patch: '' };
  const entries = ids.map((instance_id) => ({ site, task: { ...task, instance_id } }));
  const campaign = { kind: 'run', name: 'trial', entries, resultStore, budgetUsd: 25, terms: { host: 'first' } };
  const pay = async (id, usd) => (await resultStore.journal(id)).charge({ ...NOTHING_SPENT, turns: 1, usd });
  async function sitting(changes = {}) {
    const [begun, outcomes] = [[], []];
    const watcher = { begin: (task) => begun.push(task.instance_id), end: (outcome) => outcomes.push(outcome) };
    return { needed: await runRemainingTasks({ ...campaign, ...changes }, watcher), begun, outcomes };
  }
  return { campaign, pay, sitting, stop };
}

test('the terms can be mended until something is paid, and not after', async () => {
  const { campaign, pay } = await campaignOf('one');
  await pinTerms({ ...campaign, terms: { host: 'mistyped' } });
  await pinTerms(campaign);
  await pay('one', 1);
  await pinTerms({ ...campaign, budgetUsd: 50 });
  await expect(pinTerms({ ...campaign, terms: { host: 'second' } })).rejects.toThrow('another host');
  await expect(pinTerms({ ...campaign, kind: 'review' })).rejects.toThrow('another kind');
  campaign.entries[0].task.problem_statement = 'Mend it, in line 1';
  await expect(pinTerms(campaign)).rejects.toThrow('another version of the task one');
});

test('an unusable task is tried again in each sitting, and the report gives the last reason', async () => {
  const { campaign, sitting } = await campaignOf('one');
  await sitting();
  expect((await buildReport(campaign)).unusable).toMatchObject([{ reason: expect.stringContaining('Its patch') }]);
  campaign.entries[0].task.test_patch = 'No patch either';
  expect((await sitting()).begun).toEqual(['one']);
  expect((await buildReport(campaign)).unusable).toMatchObject([{ reason: expect.stringContaining('Its test_patch') }]);
});

test('an unusable task that the budget does not cover holds up no task that it does', async () => {
  const { campaign, pay, sitting } = await campaignOf('unusable', 'begun', 'new');
  await sitting({ entries: campaign.entries.slice(0, 1) });
  await pay('begun', 2);
  expect(await sitting({ budgetUsd: 5 })).toMatchObject({ begun: ['begun'], needed: 7 });
});

test('a review needs the budget of two pipelines', async () => {
  const { sitting } = await campaignOf('one');
  expect(await sitting({ kind: 'review', budgetUsd: 9 })).toMatchObject({ begun: [], needed: 10 });
});

test('a task that was paid for is never left out of the count', async () => {
  const { campaign, pay, sitting } = await campaignOf('paid', 'next');
  await pay('paid', 1);
  expect((await sitting()).outcomes.flatMap(Object.keys)).toEqual(['unfinished', 'unusable']);
  expect(await buildReport(campaign)).toMatchObject({ tasks: 2, results: [], unusable: [{ id: 'next' }] });
});

test('whatever comes of a task after Ctrl-C is not stored', async () => {
  const { campaign, sitting, stop } = await campaignOf('one');
  stop.abort(new Error('Interrupted'));
  await expect(sitting()).rejects.toThrow('Interrupted');
  expect((await buildReport(campaign)).unusable).toEqual([]);
});

const SHORTAGES = [
  ['processes', new RetryLater('The machine ran short of processes.', 'Raise the limit.', 0)],
  ['memory', new MachineFault('memory')],
  ['disk space', Object.assign(new Error('ENOSPC'), { code: 'ENOSPC', syscall: 'write' })],
];

test.each(SHORTAGES)('a task for which the machine lacks %s is unfinished, and is tried again', async (name, fault) => {
  const { campaign, sitting } = await campaignOf('one');
  vi.spyOn(campaign.entries[0].site.source.git, 'text').mockRejectedValueOnce(fault);
  expect((await sitting()).outcomes).toEqual([{ unfinished: expect.stringContaining(`ran short of ${name}`) }]);
  expect(await buildReport(campaign)).toMatchObject({ tasks: 1, results: [], unusable: [] });
  expect((await sitting()).begun).toEqual(['one']);
});

test.each(SHORTAGES)(
  'a pipeline that runs short of %s has not failed its task, unlike one with a bug',
  async (_, fault) => {
    const { campaign } = await campaignOf('one');
    const journal = await campaign.resultStore.journal('one');
    const throwing = (error) => timed(campaign.entries[0].site, { journal }, () => Promise.reject(error));
    await expect(throwing(fault)).rejects.toBe(fault);
    expect(await throwing(new Error('A bug'))).toMatchObject({ fault: expect.stringContaining('A bug') });
  },
);

test('a model that is unavailable stops the whole evaluation', async () => {
  const { campaign, sitting } = await campaignOf('one', 'two');
  const outage = new ModelUnavailable('The API is down.', 'Try later.', 0);
  vi.spyOn(campaign.entries[0].site.source.git, 'text').mockRejectedValueOnce(outage);
  await expect(sitting()).rejects.toBe(outage);
});

test('the verifier is asked to throw a fault of the machine, and not to give a verdict on it', async () => {
  const { campaign } = await campaignOf('one');
  expect(campaign.entries[0].site.executionHost.canWait).toBe(true);
});
