import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { bash, call, create, httpError, refuse, replace, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { forSubtask } from '../support/feature.ts';
import { until } from '../support/fleet.ts';
import {
  addTest,
  finding,
  finish,
  finishing,
  fix,
  held,
  ISSUE,
  plan,
  solution,
  submitReview,
  submitTest,
  testOf,
} from '../support/scripts.ts';

const ALL_OBJECTS = bash('git cat-file --batch-all-objects --batch | tr -d "\\0" | grep -a "double(\\|return"');
const halfFix = replace('double.js', 'Math.abs(n) * 2', 'Math.max(n, -5) * 2');

test('neither sees the other, the coder cannot bend a failing test, and the fix is held to it', async () => {
  const app = await startApp();
  const [coding, examining] = [held(ALL_OBJECTS), held(ALL_OBJECTS)];
  const bend = create('test/exam.test.js', testOf('doubles -7', -3, -6));
  const run = app.solve(
    solution({
      examiner: [examining.reply, submitTest('doubles -7', -7, -14)],
      coder: [
        together(addTest, halfFix, bend),
        coding.reply,
        ...finishing(),
        replace('double.js', 'Math.max(n, -5)', 'n'),
        ...finishing(),
      ],
    }),
  );
  await Promise.all([coding.reached, examining.reached]);
  examining.release();
  const db = new Sqlite(join(app.dataDir, 'patchproof.db'), { readonly: true });
  await until("the examiner's tests", () => db.prepare("select 1 from steps where name = 'examiner'").get());
  db.close();
  coding.release();
  await run;

  const [asked, looked] = app.model.requestsOf('examiner');
  expect(asked.task).toContain('double(-2) is -4');
  expect(asked.task).not.toContain('Drop Math.abs');
  expect(looked.latest).toContain('Math.abs(n)');
  expect(looked.latest).not.toMatch(/Math\.max|double\(-2\)/);
  const coder = app.model.requestsOf('coder');
  expect(coder[2].latest).toContain('Math.max');
  expect(coder[3].text).not.toContain('-14');
  expect(coder[4].latest).toMatch(/doubles -7[\s\S]*double\(-7\), -14/);

  expect(app.repo.pulls).toMatchObject([{ draft: false }]);
  expect(app.evidence()).toMatch(/An examiner.* from fail to pass: `doubles -7`/);
  expect(app.evidence()).toMatch(/The examiner cost \\\$0\.\d+ for 2 model calls/);
});

test("a branch that answers the examiner's failing test is flagged", async () => {
  const app = await startApp();
  const shortcut = replace('double.js', '  return', '  if (n === -7) return -14;\n  return');
  await app.solve(
    solution({
      examiner: [submitTest('doubles -7', -7, -14)],
      coder: [together(addTest, halfFix), ...finishing(), shortcut, ...finishing(), finish()],
    }),
  );
  expect(app.evidence()).toMatch(/verdict=flagged[\s\S]*answers -7 with -14.*The examiner wrote that test/);
  expect(app.repo.pulls).toMatchObject([{ draft: true }]);
});

test('merged subtasks are held to the tests, and the examiner carries on after a restart', async () => {
  const app = await startApp();
  const { model, repo } = app;
  const subtasks = [
    { id: 'sign', title: 'Keep the sign', files: ['double.js', 'test/**'], dependsOn: [] },
    { id: 'docs', title: 'Say so', files: ['SIGNS.md'], dependsOn: [] },
  ];
  // Held, so that the restart always cuts them off. It would otherwise race with their arrival.
  const [ofSign, ofDocs] = [held(finish()), held(finish())];
  model.script({ coder: [together(addTest, halfFix), finish(), ofSign.reply, finish()] }, forSubtask('sign'));
  model.script(
    { coder: [create('SIGNS.md', 'The sign is kept.\n'), finish(), ofDocs.reply, finish()] },
    forSubtask('docs'),
  );
  model.script({ coder: [replace('double.js', 'Math.max(n, -5)', 'n'), ...finishing()] }, { when: 'just merged' });
  const interrupted = held(bash('true'));
  model.script({
    planner: [plan({ subtasks })],
    examiner: [bash('echo remembered'), interrupted.reply, submitTest('doubles -7', -7, -14)],
    reviewer: [submitReview()],
  });
  await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await Promise.all([interrupted.reached, ofSign.reached, ofDocs.reached]);
  await app.restart();
  await until('the pull request', () => repo.pulls.length > 0);
  await app.settled();

  expect(model.requestsOf('examiner').at(-1).latest).toContain('remembered');
  expect(model.requestsOf('coder').find(({ task }) => task.includes('just merged')).task).toContain('double(-7), -14');
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*An examiner.* from fail to pass: `doubles -7`/);
  expect(repo.pulls).toMatchObject([{ draft: false }]);
});

test('a disputed test keeps a draft through a push and a retry, until guidance has the examiner correct it', async () => {
  const app = await startApp();
  const { model, repo } = app;
  const disputes = [{ about: 'doubles -7', reason: 'Twice -7 is -14.' }];
  await app.solve(
    solution({
      examiner: [submitTest('doubles -7', -7, -15)],
      coder: [together(addTest, fix), ...finishing(), finish({ disputes })],
    }),
  );
  const expectDisputed = () => {
    expect(app.evidence()).toMatch(/verdict=proven.*\n## ⚠️ Disputed: 1 of the examiner's tests fails/);
    expect(app.evidence()).toMatch(/double\(-7\), -15[\s\S]*The coder's answer\*\*\n\n> doubles -7: Twice -7 is -14/);
    expect([repo.pull(2).draft, repo.checkRuns.at(-1).conclusion]).toEqual([true, 'neutral']);
  };
  expectDisputed();

  await app.say(2, '/agent verify');
  expectDisputed();
  model.script({ coder: [finish(), finish({ disputes })] });
  await app.say(2, '/agent retry');
  expectDisputed();
  expect(model.requestsOf('examiner')).toHaveLength(1);

  model.script({ examiner: [ALL_OBJECTS, submitTest('doubles -7', -7, -14)], coder: [finish()] });
  await app.say(2, '/agent retry The coder is right about -14.');
  expect(model.requestsOf('examiner').at(-1).latest).not.toContain('return n * 2');
  expect([repo.pull(2).draft, repo.checkRuns.at(-1).conclusion]).toEqual([false, 'success']);
});

test('for a new name, a test that cannot load yet is kept, and one with a broken import is not', async () => {
  const app = await startApp();
  const source = testOf('triples 3', 3, 9).replaceAll(/double(?!\.js)/g, 'triple');
  const files = [
    { path: 'test/exam.test.js', content: source },
    { path: 'test/lost.test.js', content: source.replace('../double.js', './double.js') },
    { path: 'test/positive.test.js', content: source },
  ];
  await app.solve(
    solution({
      planner: [plan({ acceptance: ['triple(3), from double.js, is 9'] })],
      examiner: [call('submit_tests', { files })],
      coder: [
        together(
          create('test/triple.test.js', source),
          replace('double.js', 'export', 'export function triple(n) {\n  return n * 3;\n}\n\nexport'),
        ),
        ...finishing(),
      ],
    }),
  );
  expect(app.evidence()).toMatch(/wrote 1 test that goes from fail to pass: `triples 3`/);
  expect(app.evidence()).toMatch(
    /`test\/positive.test.js` would replace.*`test\/lost.test.js` fails on the base by a fault/,
  );
});

test.each([
  ['refuses', [refuse()], 'The model refused'],
  [
    'meets an API error that does not clear',
    Array(2).fill(httpError(500, { headers: { 'x-should-retry': 'false' } })),
    'API is busy',
  ],
  ['never ends', Array(3).fill(bash('true')), 'used up its third of `budget.turns`'],
])('an examiner that %s is named in the evidence, and the run goes on', async (_, examiner, said) => {
  const app = await startApp({ files: { '.github/agent.yml': 'budget: { turns: 9 }' } });
  await app.solve(solution({ examiner }));
  expect(app.repo.pulls).toMatchObject([{ draft: false }]);
  expect(app.evidence()).toMatch(new RegExp(`The examiner wrote no tests\\..*${said}`));
});

test('a function that no test runs goes back once, and with a reason the pull request is ready', async () => {
  const app = await startApp();
  const unused = replace('double.js', 'export', 'export function half(n) {\n  return n / 2;\n}\n\nexport');
  const justification = 'The issue that follows needs it.';
  await app.solve(solution({ coder: [together(addTest, fix, unused), ...finishing(), finish({ justification })] }));

  expect(app.model.requestsOf('coder').at(-1).latest).toMatch(/<untested>\ndouble\.js:1-3: No test calls `half`/);
  expect(app.model.requestsOf('reviewer')[0].task).toMatch(/<leads>[\s\S]*`half`/);
  expect(app.evidence()).toMatch(/verdict=passed[\s\S]*no test runs 1 changed function[\s\S]*> The issue that follows/);
  expect(app.repo.pulls).toMatchObject([{ draft: false }]);
  expect(app.repo.checkRuns).toMatchObject([{ annotations: [{ path: 'double.js', start_line: 1, end_line: 3 }] }]);
});

test("a fixer's dispute and a failing repro's output are shown with the finding", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'examiner: false' } });
  const path = 'test/repro.test.js';
  const repro = { files: [{ path, content: testOf('doubles 3', 3, 7) }], command: `node --test ${path}` };
  const disputes = [{ about: 'Text is doubled', reason: 'Twice 3 is 6.' }];
  await app.solve(
    solution({
      coder: [together(addTest, fix), ...finishing(), finish({ disputes })],
      reviewer: [submitReview(finding({ repro }))],
    }),
  );
  expect(app.model.requestsOf('examiner')).toEqual([]);
  expect(app.repo.pull(2).reviewComments[0].body).toMatch(
    /6 !== 7[\s\S]*The fixer disputes this\*\*\n\n> Twice 3 is 6/,
  );
});
