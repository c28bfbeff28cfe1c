import { BudgetShare } from '../../agent/budget-share.ts';
import { ApiUnavailable, catchFatal } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import { repositoryMap } from '../../agent/repository-map.ts';
import { examiner } from '../../agent/roles/examiner.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { heardIn } from '../../agent/transcript.ts';
import { takeEnd } from '../../text/strings.ts';
import { apart, createAgent, scratchCheckout } from '../agents.ts';
import type { PipelineContext } from '../context.ts';
import { withoutLineComments } from '../inbox.ts';
import { withoutPulls } from '../links.ts';
import { checksPrompt, planPrompt, specPrompt } from '../prompts.ts';
import { plannedFiles } from '../scope.ts';
import { requestText, type Task } from '../task.ts';
import { type Exam, exam } from './exam.ts';
import { type Selection, selectTests } from './selection.ts';

/** The stored name of the examiner's conversation, and of its step. */
const EXAMINER = 'examiner';

type KeptTests = Pick<Exam, 'files' | 'fixtures' | 'limitations' | 'dispute'>;

const noTests = (...limitations: string[]): KeptTests => ({ files: [], fixtures: [], limitations });

/**
 * Starts the examiner beside the coder, and returns `exam`, which waits for its tests. If the API fails it meanwhile,
 * it gets one more try at that point: the coder has been served since, so an error that lasts is the examiner's alone.
 */
export function startExaminer(shared: PipelineContext, task: Task, plan: Plan) {
  const pipeline = { ...shared, inbox: shared.inbox && withoutLineComments(shared.inbox) };
  const attempt = (isLast: boolean) =>
    pipeline.inBackground(pipeline.journal.step(EXAMINER, exam, () => examine(pipeline, EXAMINER, task, plan, isLast)));
  const first = attempt(false);
  let result: Promise<Exam> | undefined;
  const wait = () => {
    result ??= first.catch((error) => (error instanceof ApiUnavailable ? attempt(true) : Promise.reject(error)));
    return result.then((written) => followComments(pipeline, task, plan, written));
  };
  return { exam: wait, settled: Promise.allSettled([first]) };
}

/**
 * Has the examiner look at its tests again whenever the coder has been given a comment that came too late for them.
 * Each look is a stored step, so asking twice costs nothing.
 */
async function followComments(pipeline: PipelineContext, task: Task, plan: Plan, first: Exam): Promise<Exam> {
  const { journal, inbox } = pipeline;
  const comments = ((await inbox?.taken()) ?? []).flatMap(({ id, text }) => (text ? id : []));
  if (comments.length === 0) return first;
  const known = await heardIn(journal, EXAMINER);
  let latest = first;
  for (let number = 2; ; number++) {
    const name = `${EXAMINER}:${number}`;
    const stored = await journal.result(name, exam);
    if (!stored && comments.every((id) => known.includes(id))) return latest;
    const again = { ...task, earlier: { ...task.earlier, exam: latest } };
    if (!stored) return journal.step(name, exam, () => examine(pipeline, name, again, plan, true));
    latest = stored;
    known.push(...(await heardIn(journal, name)));
  }
}

/** The examiner's step. Tests from earlier work on the pull request stand unless it replaces or withdraws them. */
async function examine(
  pipeline: PipelineContext,
  name: string,
  task: Task,
  plan: Plan,
  isLast: boolean,
): Promise<Exam> {
  const budget = await BudgetShare.open(pipeline, examiner.name);
  const written = await catchFatal(apart({ ...pipeline, budget }, (own) => writeTests(own, name, task, plan))).catch(
    (error) =>
      isLast && error instanceof ApiUnavailable ? { stop: { reason: error.message } } : Promise.reject(error),
  );
  const cost = { usd: budget.spent.usd, turns: budget.spent.turns };
  if (written === 'withdrawn')
    return { ...noTests("The examiner withdrew its tests on a maintainer's guidance."), cost };
  const kept = 'stop' in written ? noTests(`The examiner wrote no tests. ${written.stop.reason}`) : written;
  const earlier = task.earlier?.exam;
  return { ...(kept.files.length === 0 && earlier?.files.length ? earlier : kept), cost };
}

/** Has the examiner write tests, and keeps those that fail on the base. If none does, it is told why, once. */
async function writeTests(
  pipeline: PipelineContext,
  name: string,
  task: Task,
  plan: Plan,
): Promise<KeptTests | 'withdrawn'> {
  const { workspace, verifier, base } = pipeline;
  const { repository } = workspace;
  const access = scratchCheckout(pipeline, base, true);
  const { conversation, instructions } = createAgent(pipeline, access, { name, role: examiner });
  // A comment on a line of the pull request is about the patch.
  const discussion = task.discussion.filter(({ on }) => !on);
  const request = requestText('task', { ...task, discussion, references: withoutPulls(task.references) });
  const earlier = task.earlier?.exam?.files ?? [];
  const opening = async () =>
    joinPrompt(
      await instructions.covering([]),
      tagged('files', repositoryMap((await repository.entries(base)).map(({ path }) => path))),
      checksPrompt(verifier.commands),
      request,
      specPrompt(plan),
      ...earlier.map(({ path, content }) => tagged('your_earlier_tests', content, { path })),
      earlier.length > 0 &&
        'A maintainer has given guidance since. If it changes what must hold, submit all the tests that should replace these. Otherwise submit no files, and these stand.',
    );
  const site = { repository, verifier, commit: base, tree: base };
  const spec = { text: joinPrompt(request, planPrompt(plan)), plannedFiles: plannedFiles(plan) };

  const first = await conversation.ask(1, opening);
  if (first.files.length === 0)
    return first.withdraw && (task.guidance || name !== EXAMINER) && earlier.length > 0
      ? 'withdrawn'
      : noTests('The examiner had no test to offer.');
  let selection = await selectTests(site, first.files, spec);
  if (selection.files.length === 0) {
    const second = await catchFatal(conversation.ask(2, () => rejectionPrompt(selection)));
    if ('files' in second && second.files.length > 0) selection = await selectTests(site, second.files, spec);
  }
  const { files, fixtures, limitations } = selection;
  if (files.length > 0) return { files, fixtures, limitations };
  return noTests(...(limitations.length > 0 ? limitations : ['The examiner gave no test file.']));
}

function rejectionPrompt({ limitations, outputs }: Selection): string {
  return joinPrompt(
    'The runtime ran your files on the unchanged repository, and kept no test.',
    limitations.join('\n'),
    ...outputs.map(({ path, output }) => tagged('output', takeEnd(output, 4000), { path })),
    'Correct that and call submit_tests once more, or submit no files.',
  );
}
