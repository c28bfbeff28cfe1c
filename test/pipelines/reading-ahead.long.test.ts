import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { RetryLater } from '../../src/agent/errors.ts';
import { Model } from '../../src/agent/model.ts';
import { anthropic } from '../../src/agent/providers/anthropic.ts';
import { repositoryConfig } from '../../src/config/repository.ts';
import { review, VERIFY_STEP } from '../../src/pipelines/review.ts';
import { localJournal } from '../../src/store/journal.ts';
import { openDatabase } from '../../src/store/sqlite/database.ts';
import { bash, call, httpError, view } from '../../testkit/model/replies.ts';
import { ScriptedModel } from '../../testkit/model/scripted-model.ts';
import { gitRepo } from '../support/git-repo.ts';
import { BREAKING, finding, PROJECT, repro, reproduced, submitReview } from '../support/scripts.ts';
import { openExecutionHost } from '../verify/verifier-setup.ts';

const FAILING = { 'double.js': 'export function double(n) {\n  return n * 3;\n}\n' };
const LINT_ONLY = { checks: [{ name: 'lint', run: 'grep -q abs double.js' }] };

/** One stored run of the review pipeline. None of the checks' commands starts before `openGate`. */
async function gatedReview(change, script, { files = {}, config = {} } = {}) {
  const repo = gitRepo({ ...PROJECT, ...files });
  repo.commit(change);
  const [model, db, host] = await Promise.all([ScriptedModel.start(), openDatabase(':memory:'), openExecutionHost()]);
  onTestFinished(async () => {
    await Promise.all([model.close(), db.destroy()]);
    expect([model.refusals, model.unused]).toEqual([[], {}]);
  });
  const [gate, checked] = [Promise.withResolvers(), Promise.withResolvers()];
  const journal = await localJournal(db);
  const provider = anthropic({ apiKey: model.env.ANTHROPIC_API_KEY, baseUrl: model.env.ANTHROPIC_BASE_URL });
  const phases = [];
  const start = async (signal = new AbortController().signal) => {
    const context = {
      journal,
      signal,
      workspace: await repo.workspace(),
      executionHost: { ...host, slot: (work) => gate.promise.then(work) },
      config: repositoryConfig.parse(config),
      scope: 'example/double',
      trusted: repo.base,
      model: new Model(provider, { pauses: true }),
      prices: {},
      report({ phase }) {
        if (phase) phases.push(phase);
        if (phase === 'reviewing') checked.resolve();
      },
    };
    const head = repo.git('rev-parse', 'HEAD');
    return review(context, { title: 'A change', body: '', discussion: [], base: repo.base, head, read: 'all' });
  };
  const hasHandedIn = async (number) =>
    (await journal.messages(`review:reviewer:${number}`, z.any())).some(({ accepted }) => accepted);
  return {
    model: model.script(script),
    journal,
    phases,
    start,
    openGate: gate.resolve,
    startingChecks(reply) {
      gate.resolve();
      return reply;
    },
    /** Lets the checks run, and gives a reply when they have ended. */
    afterChecks(reply) {
      gate.resolve();
      return checked.promise.then(() => reply);
    },
    handedIn: (number = 1) => expect.poll(() => hasHandedIn(number), { timeout: 60_000 }).toBe(true),
  };
}

const titles = ({ round }) => round.review.findings.map(({ title }) => title);

test('a reviewer reads and runs commands during the checks, and gets their evidence once, with its next turn', async () => {
  const exploring = [bash('node --test'), () => run.afterChecks(view('double.js')), view('package.json')];
  const run = await gatedReview(FAILING, { reviewer: [...exploring, submitReview(reproduced())] });
  const result = await run.start();

  const [asked, ran, told, last] = run.model.requests;
  expect(asked.task).toMatch(/still running[\s\S]*return n \* 3/);
  expect(ran.latest).toContain('6 !== 4');
  expect(ran.text).not.toContain('<evidence>');
  expect(told.latest).toMatch(/return n \* 3[\s\S]*<evidence>[\s\S]*Failing with this change/);
  expect(told.usage.cache_read_input_tokens).toBeGreaterThan(ran.usage.cache_read_input_tokens);
  expect(last.text.match(/<evidence>/g)).toHaveLength(1);
  expect(run.model.requests).toHaveLength(4);
  expect(result.evidence.verdict).toBe('failed');
  expect(result.round.review.findings).toMatchObject([{ proof: { passes: 'on the base' } }]);
  expect(run.phases).toEqual(['verifying', 'verifying-and-reviewing', 'reviewing']);
});

test('a reviewer that was done first looks again at a lead, and no stop of the run repeats a call', async () => {
  const untested = { 'double.js': `${BREAKING['double.js']}\nexport function half(n) {\n  return n / 2;\n}\n` };
  const refuted = finding({ line: 1, title: 'Small numbers go wrong', repro: repro('doubles 3', 3, 6) });
  const run = await gatedReview(untested, {
    reviewer: [
      submitReview(finding({ title: 'Withdrawn' })),
      submitReview(finding({ line: 6, title: 'Half is wrong' }), refuted),
      httpError(401),
      submitReview(),
    ],
  });
  const stopping = new AbortController();
  const stopped = run.start(stopping.signal);
  await run.handedIn();
  stopping.abort(new Error('Stopped.'));
  await expect(stopped).rejects.toThrow('Stopped.');
  run.openGate();
  await expect(run.start()).rejects.toThrow(RetryLater);
  const result = await run.start();

  const [, again, , corrected] = run.model.requests;
  expect(again.latest).toMatch(/replaces the first[\s\S]*<evidence>[\s\S]*<leads>[\s\S]*`half`/);
  expect(corrected.latest).toContain('These pass on the head');
  expect(corrected.text.match(/<evidence>/g)).toHaveLength(1);
  expect(run.model.requests).toHaveLength(4);
  expect(titles(result)).toEqual(['Half is wrong']);
});

test('every chunk is read during the checks, and evidence that points at nothing costs no further call', async () => {
  const long = (number) => [`notes/${number}.md`, `A line of note ${number}, which goes on a while.\n`.repeat(900)];
  const change = Object.fromEntries([1, 2, 3, 4].map(long));
  const run = await gatedReview(change, { reviewer: Array(4).fill(submitReview()) }, { config: LINT_ONLY });
  const reviewing = run.start();
  for (const number of [1, 2, 3, 4]) await run.handedIn(number);
  run.openGate();
  expect((await reviewing).round.review.unread).toEqual([]);
  expect(run.model.requests).toHaveLength(4);
});

test('the verdict is stored although the model fails during the checks', async () => {
  const run = await gatedReview(
    FAILING,
    { reviewer: [() => run.startingChecks(httpError(401))] },
    { config: LINT_ONLY },
  );
  await expect(run.start()).rejects.toThrow(RetryLater);
  expect(await run.journal.result(VERIFY_STEP, z.any())).toMatchObject({ verdict: 'failed' });
});

test('a review stands as it was handed in if the budget does not cover a look at the evidence', async () => {
  const config = { ...LINT_ONLY, budget: { turns: 1 } };
  const run = await gatedReview(FAILING, { reviewer: [submitReview(finding())] }, { config });
  const reviewing = run.start();
  await run.handedIn();
  run.openGate();
  expect(titles(await reviewing)).toEqual([finding().title]);
});

test('a stored reviewer that began with the evidence, as all of 0.1.0 did, is not asked again', async () => {
  const run = await gatedReview(FAILING, {}, { config: LINT_ONLY });
  const [submission] = submitReview(finding()).content;
  const stored = [
    { round: 1, role: 'user', content: [{ type: 'text', text: '<evidence>\nFailed\n</evidence>' }] },
    { round: 1, role: 'assistant', content: [{ ...submission, id: 'toolu_1' }] },
  ];
  for (const [position, entry] of stored.entries()) await run.journal.append('review:reviewer:1', position, entry, {});
  run.openGate();
  expect(titles(await run.start())).toEqual([finding().title]);
  expect(run.model.requests).toEqual([]);
});

const NEEDS_REGION = {
  'test/positive.test.js': `if (!process.env.REGION) throw new Error('Set REGION.');\n${PROJECT['test/positive.test.js']}`,
};
const region = bash('echo "region=$REGION"');
const installer = [call('submit_environment', { env: { REGION: 'north' } })];
const README = { 'README.md': 'Doubles.\n' };

test('a reviewer whose commands all ran before the installer gets another turn', async () => {
  const reviewer = [region, submitReview(), region, submitReview()];
  const run = await gatedReview(README, { installer, reviewer }, { files: NEEDS_REGION });
  const reviewing = run.start();
  await run.handedIn();
  run.openGate();
  await reviewing;
  expect(run.model.requestsOf('reviewer')[3].latest).toContain('region=north');
});

test("a reviewer leaves half of the budget for the installer, and its shell then gets the installer's environment", async () => {
  const reviewer = [region, view('double.js'), () => run.startingChecks(view('README.md')), region, submitReview()];
  const options = { files: NEEDS_REGION, config: { budget: { turns: 6 } } };
  const run = await gatedReview(README, { installer, reviewer }, options);
  expect((await run.start()).evidence.verdict).toBe('passed');

  const [, before, , installing, told, after] = run.model.requests;
  expect(before.latest).toContain('region=\n');
  expect(installing.role).toBe('installer');
  expect(told.latest).toContain('<evidence>');
  expect(after.latest).toContain('region=north');
});
