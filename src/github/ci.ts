import { z } from 'zod';
import type { Repo } from './client.ts';
import { parseAnswer } from './faults.ts';
import { httpStatus } from './retries.ts';

/** How much of a log's end is kept. Failures come last, and a log can be gigabytes. */
const LOG_BYTES = 2 * 1024 * 1024;

/** Whether a check run's conclusion is a failure. */
export const hasFailed = (conclusion: string | null | undefined) =>
  conclusion === 'failure' || conclusion === 'timed_out';

const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  app: z.object({ slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: z.string().nullish(), summary: z.string().nullish(), text: z.string().nullish() }),
});
type CiCheck = z.infer<typeof checkRun>;

/** Other apps' check runs on a commit, newest first, earlier attempts included. */
export async function readCiChecks({ octokit, at, bot }: Repo, ref: string): Promise<CiCheck[]> {
  const all = await octokit.paginate(octokit.rest.checks.listForRef, { ...at, ref, filter: 'all', per_page: 100 });
  return parseAnswer(z.array(checkRun), all, "a commit's check runs")
    .filter(({ app }) => `${app?.slug}[bot]` !== bot)
    .sort((a, b) => b.id - a.id);
}

/** The end of an Actions job's log. Of any other CI, and where the log cannot be had, what the check run says itself. */
export async function readCiLog({ octokit, at }: Repo, { id, app, output }: CiCheck): Promise<string> {
  const said = [output.title, output.summary, output.text].filter(Boolean).join('\n');
  if (app?.slug !== 'github-actions') return said;
  try {
    const request = { parseSuccessResponseBody: false };
    const { data } = await octokit.rest.actions.downloadJobLogsForWorkflowRun({ ...at, job_id: id, request });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of data as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      size += chunk.length;
      while (size - (chunks[0]?.length ?? 0) >= LOG_BYTES) size -= chunks.shift()?.length ?? 0;
    }
    return Buffer.concat(chunks).toString();
  } catch (error) {
    if ([403, 404, 410].includes(httpStatus(error) ?? 0) && !/rate limit/i.test(String(error))) return said;
    throw error;
  }
}
