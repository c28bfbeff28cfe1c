import { call, create, together } from '../../testkit/model/replies.ts';
import { FEATURE, FOR_CONFLICT, RESOLVED, scriptFeature } from '../support/feature.ts';
import { addTest, FIXED, finding, finishing, fix, ISSUE, plan, submitReview } from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';
const FORBIDDEN = { status: 403, message: 'Resource not accessible by integration' };
const asking = { planner: [call('ask', { question: 'Which sign?' })] };
const givingUp = { coder: [call('finish', { summary: 'Nothing was changed.', blocked: 'It is not the code.' })] };
const reading = { reviewer: [submitReview()] };

/** Takes a repository through every kind of job, so that the store holds a sample of each thing that it keeps. */
export async function playSample({ github, model, repo, settled }) {
  const act = async (action, script = {}) => {
    model.script(script);
    const result = await action();
    await settled();
    return result;
  };
  const resolving = (path, content) =>
    model.script({ coder: [create(path, content), call('finish', { summary: 'Kept both.' })] }, FOR_CONFLICT);

  // A question, an approval, and a file beyond the approved plan.
  await act(() => repo.openIssue({ ...ISSUE, labels: ['agent'] }), asking);
  await act(() => repo.comment(1, 'The minus sign.'), { planner: [plan({ gates: ['interface'] })] });
  await act(() => repo.comment(1, '/agent approve'), {
    coder: [together(addTest, fix, create('extra.js', '\n')), ...finishing()],
    reviewer: [submitReview(finding({ severity: 'minor' }))],
  });
  await act(() => repo.comment(2, '/agent accept'));

  // Follow-through on its pull request.
  const [thread] = repo.pull(2).reviewComments;
  await act(() => repo.reply(2, thread.id, 'Is that so?'), { other: [call('reply', { answer: 'It is.' })] });
  await act(() => repo.finishJob(BRANCH, { app: 'other-ci', conclusion: 'failure', log: 'FAIL coverage' }), givingUp);
  await act(() => repo.review(2, { event: 'REQUEST_CHANGES', body: 'Say what it does.' }), givingUp);
  const explained = (code) => ({ 'double.js': FIXED['double.js'].replace('n * 2;', `${code}; // Twice.`) });
  resolving('double.js', explained('n * 2')['double.js']);
  await act(() => repo.push('main', explained('Math.abs(n) * 2')), reading);
  await act(() => repo.merge(2));

  // An outsider's pull request, and a merge queue.
  const fork = await github.fork(repo, 'outsider');
  await fork.push('main', { 'about.js': '// Doubles.\n' }, { by: 'outsider' });
  const pull = await act(() => repo.openPull({ head: 'outsider:main', by: 'outsider' }), reading);
  await act(() => repo.comment(pull.number, '/agent verify'));
  await act(() => repo.rerun(repo.pull(pull.number).head.sha, 'check_run'));
  const queue = `gh-readonly-queue/main/pr-${pull.number}-0`;
  const { commit, payload } = await repo.push(queue, { 'about.js': '// Doubles.\n' });
  const { repository, installation, sender } = payload;
  const merge_group = { head_sha: commit, head_ref: `refs/heads/${queue}`, base_ref: 'refs/heads/main' };
  await act(() =>
    github.deliver('merge_group', { action: 'checks_requested', merge_group, repository, installation, sender }),
  );

  // A review that cannot be posted, and so stays saved.
  github.fault('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', FORBIDDEN);
  await act(() => repo.comment(pull.number, '/agent review'), reading);

  // Subtasks that conflict, and whose pull request cannot be opened.
  github.fault('POST /repos/{owner}/{repo}/pulls', FORBIDDEN);
  scriptFeature(model);
  resolving('operations.js', RESOLVED);
  await act(() => repo.openIssue({ ...FEATURE, labels: ['agent'] }));

  // A note, an issue that was closed, and one that still waits for its answer.
  await act(() => repo.comment(1, '/agent remember Keep functions small.'));
  await act(() => repo.comment(1, '/agent forget'));
  const closed = await act(() => repo.openIssue({ ...ISSUE, labels: ['agent'] }), asking);
  await act(() => repo.close(closed.number));
  await act(() => repo.openIssue({ ...ISSUE, labels: ['agent'] }), asking);
}
