import { expect, test } from 'vitest';
import { z } from 'zod';
import { reviewer } from '../../src/agent/roles/reviewer.ts';
import { bash, create, httpError, say, search, together } from '../../testkit/model/replies.ts';
import { submitReview } from '../support/scripts.ts';
import { talk } from './talk.ts';

const done = submitReview();
const TASK = '<task>\n把 double 修好\n</task>\n\n<plan>\nGoal: keep   the sign\n</plan>';
const ROOMY = { usd: 100, turns: 999 };
const wantsNotes = ({ latest }) => latest.includes('Reply with notes');
const storedEntries = (journal) => journal.messages('one', z.any());
const storedCompactions = async (journal) =>
  (await storedEntries(journal)).flatMap(({ compaction }) => compaction ?? []);

/** Works through `steps`, and writes notes when it is asked to. It goes by what has run, so it can be restarted. */
async function worker(steps, options, { writesNotes = true } = {}) {
  const talking = await talk([], { limits: ROOMY, ...options });
  const reply = (request) => {
    const count = talking.ran.length === 0 ? 0 : Number(talking.ran.at(-1).split('#')[1]) + 1;
    if (writesNotes && wantsNotes(request)) return say(`Done: ${count} steps.`);
    return count < steps ? bash(`print 3000 #${count}`) : done;
  };
  talking.scripted.script({ reviewer: Array(steps * 3).fill(reply) });
  return { ...talking, work: () => talking.ask(reviewer, 1, { request: TASK }) };
}

test('one overflow teaches the window; later compactions come in time, with notes, and the task stays word for word', async () => {
  const { work, scripted, journal, ran } = await worker(40, { contextWindow: 12_000 });
  await work();
  expect(ran).toHaveLength(40);
  expect(scripted.refusals).toEqual([expect.stringContaining('prompt is too long')]);
  const [first, ...later] = await storedCompactions(journal);
  expect(first).toMatchObject({ overflow: true, window: 12_000 });
  expect(later.length).toBeGreaterThan(1);
  for (const one of later)
    expect(one).toMatchObject({ overflow: false, notes: expect.stringMatching(/^Done: \d+ steps\.$/) });
  expect(new Set(scripted.requests.map(({ body }) => body.messages[0].content[0].text))).toEqual(new Set([TASK]));
  expect(scripted.requests.at(-1).task).toContain(later.at(-1).notes);
});

test('a model that calls a tool instead of writing notes loses no turn', async () => {
  const { work, scripted, ran } = await worker(30, { contextWindow: 12_000 }, { writesNotes: false });
  await work();
  expect(scripted.requests.filter(wantsNotes).length).toBeGreaterThan(0);
  expect([ran.length, scripted.requests.length, scripted.refusals.length]).toEqual([30, 31, 1]);
});

test('a large window is not filled: the context is compacted at about 140,000 tokens', async () => {
  const turns = Array(9).fill(bash('print 39000'));
  const { ask, scripted } = await talk([...turns, say('Notes.'), done], { limits: ROOMY });
  await ask();
  const sizes = scripted.requests.map(({ usage }) => usage.cache_read_input_tokens + usage.cache_creation_input_tokens);
  expect(scripted.requests.findIndex(wantsNotes)).toBe(9);
  expect([sizes[9] < 150_000, sizes[10] < 30_000, scripted.refusals]).toEqual([true, true, []]);
});

test.each([
  ['the API refuses the prompt', httpError(400, { message: 'prompt is too long: 9001 tokens > 9000 maximum' })],
  ['the request is too large', httpError(413)],
  ['the reply runs out of window', { ...bash('never'), stopReason: 'model_context_window_exceeded' }],
])('when %s right after three calls, one failing, no call is parted from its result', async (_, overflow) => {
  const { ask, scripted, ran } = await talk([
    together(create('a.txt', 'a'), bash('print 30000')),
    together(bash('one'), bash('crash'), bash('two')),
    overflow,
    done,
  ]);
  await ask();
  const { body, results, task } = scripted.requests.at(-1);
  expect(body.messages.map(({ content }) => content.map(({ type }) => type).join())).toEqual([
    'text,text',
    'tool_use,tool_use,tool_use',
    'tool_result,tool_result,tool_result',
  ]);
  expect(results.map(({ isError }) => isError)).toEqual([false, true, false]);
  expect(task).toContain('<files_you_edited>\na.txt\n');
  expect([ran.includes('never'), scripted.refusals]).toEqual([false, []]);
});

test('a turn too large for the window is cut, and what was cleared can be searched', async () => {
  const lookUp = ({ task }) => search('print 39000', /output:\w+/.exec(task)[0]);
  const { ask, scripted } = await talk([bash('print 39000'), lookUp, bash('print 39000'), done], {
    contextWindow: 6000,
  });
  await ask();
  expect(scripted.requests[1].task).toContain('<latest_turn>');
  expect(scripted.requests[2].latest).toContain('[call] bash {"command":"print 39000"}');
  expect(scripted.refusals).toHaveLength(1);
});

test('an overflow that one compaction does not fix stops the work', async () => {
  const { ask, journal } = await talk([bash('one'), httpError(413), httpError(413)]);
  await expect(ask()).rejects.toMatchObject({ stop: { reason: expect.stringContaining('context window') } });
  expect(await storedCompactions(journal)).toHaveLength(1);
});

test("a later round keeps every request, and an earlier round's result is still there after a compaction", async () => {
  const { ask, scripted } = await talk([bash('print 30000'), done, done, httpError(413), done]);
  const requests = [TASK, 'Use the second reading.', 'The checks failed.'];
  for (const [index, request] of requests.entries()) await ask(reviewer, index + 1, { request });
  const { messages } = scripted.requests.at(-1).body;
  expect(messages.flatMap(({ content }) => content.map(({ text }) => text)).slice(0, -1)).toEqual(requests);
  expect(await ask(reviewer, 1)).toMatchObject({ findings: [] });
  expect([scripted.requests.length, scripted.refusals]).toEqual([5, []]);
});

test('a restart after every stored entry leads to the same requests, and nothing stored ever changes', async () => {
  const steady = await worker(20, { contextWindow: 9000 });
  await steady.work();

  const { work, journal, scripted } = await worker(20, { contextWindow: 9000 });
  const append = journal.append.bind(journal);
  journal.append = async (...entry) => {
    await append(...entry);
    throw new Error('Killed.');
  };
  let stored = [];
  while (!(await work().catch((error) => expect(error.message).toBe('Killed.') && undefined))) {
    const now = await storedEntries(journal);
    expect(now.slice(0, -1)).toEqual(stored);
    stored = now;
  }
  expect((await storedCompactions(journal)).length).toBeGreaterThan(1);
  expect(scripted.requests.map(({ text }) => text)).toEqual(steady.scripted.requests.map(({ text }) => text));
  expect(scripted.refusals).toHaveLength(1);
});

test('the cache serves at least 90% of the input of a 30-turn run', async () => {
  const { work, budget } = await worker(29, {});
  await work();
  const { turns, input, cacheWrite, cacheRead } = budget.spent;
  expect(turns).toBe(30);
  expect(cacheRead / (input + cacheWrite + cacheRead)).toBeGreaterThan(0.9);
});
