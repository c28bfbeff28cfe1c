import { randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listSecrets } from '../config/settings.ts';
import { errorMessage, UserError } from '../config/user-error.ts';
import { type Annotation, jobSummary, toAnnotations, workflowCommands } from '../report/actions.ts';
import type { EvidenceView } from '../report/evidence-comment.ts';
import { fenced, paragraphs } from '../report/markdown.ts';
import { evidenceText, jsonText } from '../report/terminal.ts';
import { hasBlocker } from '../report/wording.ts';
import { LAST_RESORT } from '../sandbox/confinement/remedies.ts';
import { redact } from '../text/redact.ts';
import { packCache, unpackCache } from './action/cache.ts';
import { type ActionsJob, readActionsJob } from './action/job.ts';
import { fillCache, judgeChange } from './action/judge.ts';
import { postReview } from './action/post-review.ts';
import { prepareRunner } from './action/prepare.ts';
import { paintFor } from './screen.ts';

/** `patchproof action`: the steps of `action.yml`. */
export async function actionCommand({ prepare }: { prepare?: boolean }, signal: AbortSignal): Promise<number> {
  const job = readActionsJob(process.env);
  if (prepare) return prepareRunner(job);
  await unpackCache(job);
  const secrets = [...listSecrets(process.env), job.token ?? ''];
  const clean = (text: string) => redact(text, secrets);

  // The runner obeys any line of the log that looks like a command, such as a test's name, until it meets this token.
  const token = randomUUID();
  console.log(`::stop-commands::${token}`);
  const { exitCode, annotations, summary } = await run(job, signal, clean).catch((error) => {
    if (!(error instanceof UserError) || signal.aborted) throw error;
    const [title, message] = ['Patchproof could not finish', explainError(error)];
    const annotations: Annotation[] = [{ level: 'error', title, message }];
    return { exitCode: 2, annotations, summary: paragraphs(`## ${title}`, fenced(message.slice(0, 10_000))) };
  });
  console.log(`::${token}::\n${clean(workflowCommands(annotations))}`);
  job.addSummary(clean(summary));
  if (!job.change && exitCode === 0) job.setOutputs({ 'cache-key': (await packCache(job)) ?? '' });
  return exitCode;
}

/** An error with its remedy, less the advice to turn the sandbox off, which `action.yml` does not allow. */
export function explainError({ message, remedy }: UserError): string {
  return `${message}\n${remedy.replace(LAST_RESORT, '').trim()}`;
}

async function run(job: ActionsJob, signal: AbortSignal, clean: (text: string) => string) {
  if (!job.change) {
    await fillCache(job, signal);
    const summary =
      "Patchproof ran this commit's checks, to cache the results for pull requests. It gives no verdict on the default branch.";
    return { exitCode: 0, annotations: [], summary };
  }
  const view = await judgeChange(job, job.change, signal);
  if (!view)
    return {
      exitCode: 0,
      annotations: [],
      summary: 'The default branch has this commit, so there is no change to judge.',
    };
  const { evidence, review, missing = [] } = view;
  console.log(`\n${clean(evidenceText(paintFor(process.stdout), evidence, review))}`);
  const file = join(await mkdtemp(join(job.tempDir, 'patchproof-')), 'evidence.json');
  await writeFile(file, clean(jsonText(evidence)));
  job.setOutputs({ verdict: evidence.verdict, 'evidence-file': file });

  const passes = job.passOn.includes(evidence.verdict) && !hasBlocker(review) && missing.length === 0;
  const annotations = [...(await tryToPost(job, view)), ...toAnnotations(view, passes)];
  return { exitCode: passes ? 0 : 1, annotations, summary: jobSummary(view) };
}

/** Posts the review, if there is one. A refusal is only a warning, as the summary has every finding. */
async function tryToPost(job: ActionsJob, { review }: EvidenceView): Promise<Annotation[]> {
  const pull = job.change?.pull;
  try {
    if (pull && review && review.unread.length < review.files) await postReview(job, pull.number, pull.head, review);
    return [];
  } catch (error) {
    const message = `${errorMessage(error)}. It is in the job's summary. Posting needs \`pull-requests: write\`.`;
    return [{ level: 'warning', title: 'The review could not be posted', message }];
  }
}
