import { expect, test } from 'vitest';
import { call, create, replace, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import {
  DIAMOND,
  EDITS,
  FEATURE,
  FOR_CONFLICT,
  featurePlan,
  finishingSubtask,
  nodeTest,
  RESOLVED,
  scriptFeature,
} from '../support/feature.ts';
import { finishing, held, submitReview } from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';
const resolved = call('finish', { summary: 'Kept both.' });
const asked = (model, text) => model.requestsOf('coder').filter(({ task }) => task.includes(text));

test('four subtasks in a diamond, of which two run at the same time and conflict, end proven', async () => {
  const app = await startApp();
  const { model, repo } = app;
  const [triple, halve] = [held(EDITS.triple), held(EDITS.halve)];
  model.script({ planner: [featurePlan(DIAMOND.with(0, { ...DIAMOND[0], dependsOn: ['apply'] }))] });
  model.script({ planner: [featurePlan(DIAMOND.with(3, { ...DIAMOND[3], dependsOn: ['quarter'] }))] });
  scriptFeature(model, {
    triple: [triple.reply, ...finishingSubtask('triple')],
    halve: [halve.reply, ...finishingSubtask('halve')],
  });
  model.script({ coder: [resolved, create('operations.js', RESOLVED), resolved] }, FOR_CONFLICT);
  await repo.openIssue({ ...FEATURE, labels: ['agent'] });
  // Neither is answered before both have asked.
  await Promise.all([triple.reached, halve.reached]);
  await expect
    .poll(app.status)
    .toMatch(/\[x\] Start the table.*\n- \[ \] Add triple.*⏳\n- \[ \] Add halve.*⏳\n- \[ \] Apply by name[^⏳]*$/);
  triple.release();
  halve.release();
  await app.settled();

  const [, cyclic, unknown] = model.requestsOf('planner');
  expect(cyclic.latest).toContain('in a cycle: table → apply → triple → table');
  expect(unknown.latest).toContain('"apply" depends on the unknown id "quarter"');

  const [conflict, refused] = asked(model, FOR_CONFLICT.when);
  expect(conflict.task).toMatch(
    /Add halve\nWrote halve\.[\s\S]*Add triple\nWrote triple\.[\s\S]*<<<<<<< [\s\S]*n \/ 2[\s\S]*n \* 3/,
  );
  expect(conflict.task).not.toMatch(/Start the table|triple\.test\.js|<plan>/);
  expect(refused.latest).toContain('Conflict markers are still in operations.js');

  const pull = repo.pull(2);
  expect(pull).toMatchObject({ draft: false, title: FEATURE.title, reviews: [{ commit: pull.head.sha }] });
  expect(app.evidence()).toContain(`verdict=proven commit=${pull.head.sha}`);
  // The fourth, `table`, needs only a new name for old code.
  expect(app.evidence()).toMatch(/3 tests fail without this change[\s\S]*is 3: `applies by name`/);
  expect(await repo.git('show', `${BRANCH}:operations.js`)).toBe(RESOLVED.trimEnd());
  expect((await repo.git('log', '--format=%s', `main..${BRANCH}`)).split('\n').sort()).toEqual(
    [...DIAMOND.map(({ title }) => title), 'Merge the subtask "triple"'].sort(),
  );
  expect(app.evidence()).toContain('`operations.js`: The model resolved a merge conflict here.');
  expect(app.status().match(/- \[x\]/g)).toHaveLength(4);
  expect(repo.checkRuns).toMatchObject([{ conclusion: 'success' }]);
  expect(app.runs()).toMatchObject([{ state: 'done', verdict: 'proven', pull: 2 }]);
});

test('a subtask that fails is left out with what depends on it, and the rest is a draft that says so', async () => {
  const app = await startApp();
  const wrong = together(EDITS.halve, replace('operations.js', 'n / 2', 'n / 3'));
  const [finish] = finishingSubtask('halve');
  scriptFeature(app.model, { halve: [wrong, finish, finish, finish], apply: null });
  await app.solve({}, FEATURE);

  expect(await app.repo.git('ls-tree', '-r', '--name-only', BRANCH)).not.toMatch(/halve|apply/);
  expect(app.evidence()).toMatch(
    /verdict=proven[\s\S]*2 of 4 subtasks are done\. "Add halve" is not done\. Its checks fail: "halve"/,
  );
  expect(app.evidence()).toContain("apply('halve', 6) is 3: no test was matched to it");
  expect(app.status()).toMatch(
    /is a draft[\s\S]*\[x\] Start.*\n- \[x\] Add triple.*\n- \[ \] Add halve.*not done\n- \[ \] Apply.*not started/,
  );
  expect(app.repo.pull(2).draft).toBe(true);
  expect(app.repo.checkRuns).toMatchObject([{ conclusion: 'neutral' }]);
  expect(app.runs()).toMatchObject([{ state: 'partial' }]);

  // Neither a push nor a fixed CI failure does the missing subtasks.
  app.model.script({
    reviewer: [submitReview(), submitReview()],
    coder: [create('test/ci.md', 'CI.'), ...finishing()],
  });
  await app.repo.push(BRANCH, { 'NOTES.md': 'A typo.' });
  await app.repo.finishJob(BRANCH, { conclusion: 'failure', log: 'FAIL docs' });
  await app.settled();
  expect(app.repo.checkRuns.filter(({ ci }) => !ci).map(({ conclusion }) => conclusion)).toEqual(
    Array(3).fill('neutral'),
  );
  expect(app.repo.pull(2)).toMatchObject({ draft: true, body: expect.stringContaining('2 of 4 subtasks') });

  app.model.script({ coder: [call('finish', { summary: 'All is done.' })] });
  await app.say(2, '/agent retry');
  expect(app.repo.pull(2)).toMatchObject({
    draft: true,
    body: expect.stringMatching(/still not done: "Add halve".*"Apply by name"/),
  });
  app.model.script({
    coder: [together(EDITS.halve, EDITS.apply), ...finishingSubtask('apply')],
    reviewer: [submitReview()],
  });
  await app.say(2, '/agent retry');
  expect(app.repo.pull(2).draft).toBe(false);
});

test('parts that pass alone and fail together go to one owner', async () => {
  const app = await startApp();
  const subtasks = [
    { id: 'rename', title: 'Rename', files: ['*.js', 'test/**'], dependsOn: [] },
    { id: 'four', title: 'Quadruple', files: ['four.js', 'test/**'], dependsOn: [] },
  ];
  const halving = '\nexport const FACTOR = 2;\n';
  scriptFeature(
    app.model,
    {
      rename: [
        together(
          replace('double.js', '}\n', `}\n${halving}`),
          create(
            'test/exports.test.js',
            "import assert from 'node:assert/strict';\nimport { existsSync } from 'node:fs';\nimport { test } from 'node:test';\n\ntest('modules live in lib', () => assert.ok(!existsSync('four.js')));\n",
          ),
        ),
        ...finishing(),
      ],
      four: [
        together(
          create('four.js', 'export const four = (n) => n * 4;\n'),
          create('test/four.test.js', nodeTest('four', 'four.js', 'four', 'four(2), 8')),
        ),
        ...finishing(),
      ],
    },
    subtasks,
  );
  const move = call('bash', {
    command: "mkdir lib && mv four.js lib && sed -i 's#../four#../lib/four#' test/four.test.js",
  });
  app.model.script({ coder: [move, ...finishing({ title: 'Move four to lib' })] }, { when: 'just merged' });
  await app.solve({}, FEATURE);

  expect(asked(app.model, 'just merged')[0].task).toMatch(/modules live in lib[\s\S]*they fail/);
  expect(app.evidence()).toContain('verdict=proven');
  expect(app.repo.pull(2)).toMatchObject({ draft: false, title: FEATURE.title });
  expect(await app.repo.git('log', '-2', '--format=%s', BRANCH)).toBe('Move four to lib\nMerge the subtask "rename"');
});

test('a conflict whose markers stay is never published', async () => {
  const app = await startApp();
  scriptFeature(app.model, {}, DIAMOND.slice(0, 3));
  app.model.script({ coder: Array(4).fill(resolved) }, FOR_CONFLICT);
  await app.solve({}, FEATURE);

  expect(await app.repo.git('log', '-p', `main..${BRANCH}`)).not.toMatch(/<{7}|halve/);
  expect(app.evidence()).toMatch(
    /2 of 3 subtasks are done\. "Add halve" is not done\. The coder left conflict markers in operations\.js/,
  );
  expect(app.repo.pull(2).draft).toBe(true);
});
