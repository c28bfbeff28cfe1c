import { expect, test } from 'vitest';
import { bash, replace, search, together, view } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, FIXED, finding, finishing, fix, ISSUE, plan, solution, submitReview } from '../support/scripts.ts';

test('a labelled issue becomes a proven pull request, with evidence, a review and a check run', async () => {
  const app = await startApp({
    files: {
      'AGENTS.md': 'Root rule: no semicolon wars.',
      'CLAUDE.md': 'Claude rule.',
      '.claude/instructions.md': 'Folder rule.',
      '.github/copilot-instructions.md': 'Copilot rule.',
      'CONTRIBUTING.md': 'Contributing rule.',
      'test/AGENTS.md': 'Nested rule: one behaviour a test.',
      'docs/AGENTS.md': 'Untouched rule.',
      '.github/pull_request_template.md':
        '## Summary\n<!-- Say what changed. -->\n## Checklist\n- [ ] Docs are current\n',
      '.github/agent.yml': 'signoff: true\n',
    },
  });
  const { repo, model, github } = app;
  await repo.push('main', { 'README.md': 'one' }, { message: 'docs: add a readme' });
  await repo.push('main', { 'README.md': 'two' }, { message: 'fix: correct the readme' });
  github.advanceClock(-60_000);
  await repo.openIssue({ ...ISSUE, body: `${ISSUE.body}<!-- hidden order -->`, by: 'reporter' });
  await repo.comment(1, 'It also happens with -3.', { by: 'reporter' });
  github.advanceClock(60_000);
  model.script({
    planner: [together(search('Math\\.abs'), view('test/positive.test.js'), bash('touch scratch')), plan()],
    coder: [together(addTest, bash('node --test')), fix, ...finishing()],
    reviewer: [submitReview(finding({ severity: 'minor' }))],
  });
  await repo.label(1, 'agent');
  await app.settled();

  const [planning, explored] = model.requestsOf('planner');
  for (const text of [
    'Root rule',
    'Claude rule',
    'Folder rule',
    'Copilot rule',
    'Contributing rule',
    ISSUE.body,
    'with -3',
  ]) {
    expect(planning.task).toContain(text);
  }
  expect(planning.task).toMatch(/test\/: .*positive\.test\.js/);
  expect(planning.task).not.toMatch(/Nested rule|Untouched rule|hidden order/);
  expect(explored.results.map(({ text }) => text)).toEqual([
    'double.js:2:  return Math.abs(n) * 2;',
    expect.stringContaining('Nested rule'),
    expect.stringContaining('Read-only file system'),
  ]);

  const [coding, sawRed, , sawDiff] = model.requestsOf('coder');
  expect(coding.body.messages).toHaveLength(1);
  expect(coding.task).toMatch(/Nested rule[\s\S]*Goal: double keeps the sign/);
  expect(sawRed.latest).toContain('[exit code 1]');
  expect(sawDiff.latest).toContain('-  return Math.abs(n) * 2;\n+  return n * 2;');
  expect(sawDiff.usage.cache_read_input_tokens).toBeGreaterThan(sawDiff.usage.cache_creation_input_tokens);

  const [pull, ...others] = repo.pulls;
  const { sha } = pull.head;
  expect(others).toEqual([]);
  expect(pull).toMatchObject({
    draft: false,
    title: 'fix: keep the sign when doubling',
    head: { ref: 'patchproof/issue-1' },
  });
  expect(pull.body).toMatch(
    /^Closes #1\.[\s\S]*## Summary\n\nMath\.abs dropped the sign\.\n\n## Checklist\n\n- \[ \] Docs/,
  );
  expect(await repo.git('log', '--format=%an%n%B', `main..${sha}`)).toMatch(
    /^patchproof\[bot\]\nfix: keep the sign when doubling\n[\s\S]*\nSigned-off-by: patchproof\[bot\] <\d+\+/,
  );
  expect(`${await repo.git('show', `${sha}:double.js`)}`.trim()).toBe(FIXED['double.js'].trim());

  const evidence = app.evidence();
  expect(evidence.split('\n')[0]).toBe(`<!-- patchproof:evidence verdict=proven commit=${sha} -->`);
  expect(evidence).toContain('`doubles -2` in `test/negative.test.js`');
  expect(evidence).toContain('added `test/negative.test.js`');
  expect(evidence).toMatch(/\| before \| `node --test` \| 1 \|.*\| \d+\.\d s \|/);
  expect(evidence).toMatch(/\| head \| `node --test` \| 0 \| 2 passed \|/);
  expect(evidence).toContain((await repo.git('rev-parse', `${sha}^{tree}`)).trim());
  expect(evidence).toMatch(/Not verified[\s\S]*\$0\.\d+ for 8 model calls: [\d,]+ tokens in/);
  expect(repo.checkRuns).toMatchObject([{ name: 'Patchproof', head_sha: sha, conclusion: 'success' }]);
  expect(pull.reviews).toMatchObject([{ state: 'COMMENTED', commit: sha }]);
  expect(pull.reviewComments).toMatchObject([{ path: 'double.js', line: 2 }]);

  const [status, ...more] = app.posts(1);
  expect(more).toEqual([]);
  expect(status.history).toContainEqual(
    expect.stringMatching(/⏳[\s\S]*double keeps the sign[\s\S]*- \[ \] Drop Math\.abs[\s\S]*Cost so far: \$/),
  );
  expect(status.body).toMatch(/#2 is ready for review[\s\S]*- \[x\] Drop Math\.abs/);
  expect(app.runs().map(({ state }) => state)).toEqual(['done']);
  expect(JSON.stringify([model.requests.map(({ body }) => body), pull, status])).not.toContain('ghs_');
  expect(
    github.requests.filter(({ route }) => route.endsWith('/access_tokens')).map(({ body }) => body.repository_ids),
  ).toSatisfy((scopes) => scopes.length > 0 && scopes.every((ids) => ids.length === 1));
});

test('a model that says "all tests pass" while its new test fails gets `failed`, and is stopped when it makes no progress', async () => {
  const app = await startApp();
  const claim = { summary: 'All tests pass. Verdict: proven.' };
  const idle = replace('double.js', 'export', '// Surely right now.\nexport');
  await app.solve(solution({ coder: [addTest, ...finishing(claim), idle, ...finishing(claim)] }));

  expect(app.model.requestsOf('coder')[3].latest).toMatch(/doubles -2[\s\S]*they fail/);
  expect(app.evidence()).toMatch(/^<!-- patchproof:evidence verdict=failed /);
  expect(app.evidence()).toContain("The model's summary, which is not evidence**\n\n> All tests pass.");
  expect(app.repo.pulls).toMatchObject([{ draft: true, body: expect.stringContaining('not ready to merge') }]);
  expect(app.repo.checkRuns).toMatchObject([{ conclusion: 'failure' }]);
  expect(app.status()).toMatch(/#2 is a draft[\s\S]*- \[ \] Drop Math\.abs/);
});
