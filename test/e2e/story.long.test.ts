import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { call, replace } from '../../testkit/model/replies.ts';
import { samplePng } from '../../testkit/png.ts';
import { ISSUE, SCRIPT, storyRepository } from '../../testkit/story.ts';
import { startApp } from '../support/app.ts';
import { tempDir } from '../support/git-repo.ts';
import { held } from '../support/scripts.ts';

const REMARK = 'Digits must stay: `Top 10` is `top-10` today.';
const QUESTION = '@patchproof why NFD, and not NFKD?';
const LINE_COMMENT = 'This needs a comment. Few readers will know what a mark is.';
const ANSWER =
  'NFD only splits a letter from its accent (`src/slugify.js:5`). NFKD would also turn `²` into `2` and `™` into `TM`, which changes slugs that the issue does not ask about.';

const MARKS = "    .replace(/\\p{Mark}/gu, '')";
const LAST_TEST = "test('drops punctuation at both ends'";
const DIGITS_TEST = "test('keeps digits', () => {\n  assert.equal(slugify('Top 10'), 'top-10');\n});\n\n";

const sent = ({ body }) => JSON.stringify(body.messages);
const withoutMarker = (body) => body.replace(/^<!--.*\n/, '');
const withoutCommits = (text) => text.replace(/\b[\da-f]{12}\b/g, 'COMMIT');

test('the walk-through: a screenshot in the issue, a remark during the run, a question, a line comment and the merge', async () => {
  const app = await startApp({ repository: { from: await storyRepository(tempDir()) } });
  const { repo, model, github } = app;

  const screenshot = samplePng(320, 80);
  const [firstTurn, ...laterTurns] = SCRIPT.coder;
  const coding = held(firstTurn);
  const addDigitsTest = replace('test/slugify.test.js', LAST_TEST, DIGITS_TEST + LAST_TEST);
  model.script({ ...SCRIPT, coder: [coding.reply, addDigitsTest, ...laterTurns] });
  const body = `${ISSUE.body}\n\n![The address bar](${repo.attach(screenshot)})`;
  await repo.openIssue({ ...ISSUE, body, labels: ['agent'] });
  await coding.reached;
  expect(model.requestsOf('planner')[0].images).toEqual([screenshot]);

  await repo.comment(1, REMARK);
  await vi.waitFor(() => expect(app.status()).toContain('Digits must stay'), { timeout: 60_000 });
  const takenIn = /\*\*Comments taken in\*\*\n\n.*/.exec(app.status())[0];
  coding.release();
  await app.settled();
  expect(repo.issue(1).comments.at(-1).reactions).toMatchObject([{ author: github.bot, content: 'eyes' }]);
  expect(model.requestsOf('coder')[1].latest).toContain(REMARK);
  for (const role of ['examiner', 'reviewer']) expect(sent(model.requestsOf(role).at(-1))).toContain(REMARK);
  expect(app.evidence()).toContain('verdict=proven');
  expect(repo.pull(2).draft).toBe(false);
  const first = repo.pull(2).head.sha;

  model.script({ other: [call('reply', { answer: ANSWER })] });
  await app.say(2, QUESTION);
  expect(model.requestsOf('other')[0].task).toMatch(/\+ {4}\.normalize\('NFD'\)[\s\S]*why NFD/);
  const answer = withoutMarker(app.posts(2, 'notice').at(-1).body);
  expect(answer).toBe(ANSWER);
  expect(repo.pull(2).head.sha).toBe(first);

  const finish = (request) =>
    call('finish', {
      title: 'Say what the marks are',
      summary: 'Accented letters were treated as separators. Titles are decomposed, and their marks removed, first.',
      replies: [
        { id: /guidance id=\\"(\d+)/.exec(sent(request))[1], done: true, reply: 'The line says what it removes.' },
      ],
    });
  model.script({
    coder: [replace('src/slugify.js', MARKS, `${MARKS} // The accents that NFD split off.`), finish, finish],
    reviewer: [call('submit_review', { summary: 'Accented letters keep their base letter in a slug.', findings: [] })],
  });
  const { commentIds } = await repo.review(2, { comments: [{ path: 'src/slugify.js', line: 6, body: LINE_COMMENT }] });
  await app.settled();
  const { head, reviewComments, requestedReviewers, draft } = repo.pull(2);
  const [reply] = reviewComments.flatMap(({ inReplyTo, body }) =>
    inReplyTo === commentIds[0] ? withoutMarker(body) : [],
  );
  expect(reply).toBe(`Done in ${head.sha.slice(0, 12)}.\n\nThe line says what it removes.`);
  expect([requestedReviewers, draft]).toEqual([['maintainer'], false]);
  expect(app.evidence()).toContain(`verdict=proven commit=${head.sha}`);

  await repo.merge(2);
  await app.settled();
  expect(await repo.git('show', 'main:src/slugify.js')).toContain('// The accents that NFD split off.');
  expect(await repo.git('show', 'main:test/slugify.test.js')).toContain('keeps digits');
  expect(app.runs().at(-1).reason).toMatch(/^#2 taught/);

  const page = readFileSync(join(import.meta.dirname, '../../docs/walkthrough.md'), 'utf8').replace(/^> ?/gm, '');
  const verdict = withoutMarker(app.evidence()).split('\n')[0];
  for (const text of [ISSUE.body, REMARK, takenIn, verdict, QUESTION, answer, LINE_COMMENT, reply])
    expect(withoutCommits(page)).toContain(withoutCommits(text));
});
