import { z } from 'zod';
import { type CheckRunOutput, progressOutput } from '../report/check-run.ts';
import type { Repo } from './client.ts';
import { parseAnswer } from './faults.ts';
import { findOrCreate, NO_RETRY } from './retries.ts';

const NAME = 'Patchproof';

const listing = z.object({
  check_runs: z.array(
    z.object({
      id: z.number(),
      conclusion: z.string().nullable(),
      external_id: z.string().nullish(),
      app: z.object({ slug: z.string().optional() }).nullish(),
      output: z
        .object({ title: z.string().nullish(), summary: z.string().nullish(), annotations_count: z.number().nullish() })
        .optional(),
    }),
  ),
});

/** One of the App's check runs, as GitHub has it. */
export interface PostedCheck {
  id: number;
  /** The run that made it. */
  runId: string;
  /** Null while it is in progress. */
  conclusion: string | null;
  title: string;
  summary: string;
  isAnnotated?: boolean;
}

/** The App's check runs on a commit, newest first. GitHub goes by the first. */
export async function readOwnChecks({ octokit, at, bot }: Repo, ref: string): Promise<PostedCheck[]> {
  const { data } = await octokit.rest.checks.listForRef({ ...at, ref, check_name: NAME, filter: 'all', per_page: 100 });
  // Any workflow can give a job this name.
  return parseAnswer(listing, data, "a commit's check runs")
    .check_runs.filter(({ app }) => `${app?.slug}[bot]` === bot)
    .map(({ id, conclusion, external_id, output }) => ({
      id,
      conclusion,
      runId: external_id ?? '',
      title: output?.title ?? '',
      summary: output?.summary ?? '',
      isAnnotated: Boolean(output?.annotations_count),
    }))
    .sort((a, b) => b.id - a.id);
}

function completed({ conclusion, title, summary, annotations: marks }: CheckRunOutput) {
  const annotations = marks?.map(({ path, start, end, level, message }) => ({
    path,
    start_line: start,
    end_line: end,
    annotation_level: level,
    message,
  }));
  return { status: 'completed', conclusion, output: { title, summary, ...(annotations && { annotations }) } } as const;
}

/** Adds a check run to those that are `known` to be on a commit. Without a result it shows as in progress. */
export async function addCheckRun(
  repo: Repo,
  commit: string,
  known: PostedCheck[],
  { runId, link, result }: { runId: string; link?: string; result?: CheckRunOutput },
): Promise<void> {
  const state = result
    ? completed(result)
    : ({ status: 'in_progress', output: progressOutput({ phase: 'verifying', finished: [] }) } as const);
  const request = { ...repo.at, name: NAME, head_sha: commit, external_id: runId, details_url: link, ...state };
  const isAdded = (check: PostedCheck) => check.runId === runId && !known.some(({ id }) => id === check.id);
  let sent = false;
  await findOrCreate<unknown>(
    async () => (sent ? (await readOwnChecks(repo, commit)).find(isAdded) : undefined),
    () => {
      sent = true;
      return repo.octokit.rest.checks.create({ ...request, ...NO_RETRY });
    },
  );
}

export async function completeCheckRun({ octokit, at }: Repo, id: number, result: CheckRunOutput): Promise<void> {
  await octokit.rest.checks.update({ ...at, check_run_id: id, ...completed(result) });
}

/** Changes what a check run in progress shows. It is not worth a retry, which would hold up the result. */
export async function showCheckProgress({ octokit, at }: Repo, id: number, output: { title: string; summary: string }) {
  await octokit.rest.checks.update({ ...at, check_run_id: id, output, ...NO_RETRY });
}
