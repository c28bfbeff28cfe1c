import { appendFileSync, readFileSync } from 'node:fs';
import { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { type Env, withoutBlanks } from '../../config/settings.ts';
import { UserError } from '../../config/user-error.ts';
import { type Pull, pull } from '../../github/pulls.ts';
import { type Verdict, verdict } from '../../verify/evidence.ts';

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

const runnerVariables = z.object({
  GITHUB_EVENT_NAME: z.string(),
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_REPOSITORY: z.string(),
  GITHUB_SHA: commit,
  GITHUB_REF: z.string(),
  GITHUB_SERVER_URL: z.url(),
  GITHUB_API_URL: z.url(),
  GITHUB_WORKSPACE: z.string(),
  GITHUB_OUTPUT: z.string(),
  GITHUB_STEP_SUMMARY: z.string(),
  RUNNER_TEMP: z.string(),
  INPUT_GITHUB_TOKEN: z.string().trim().optional(),
  INPUT_CACHE_KEY: z.string().optional(),
  INPUT_PASS_ON: z.string().default('proven, passed'),
});

/** A change that is to be merged into `target`, which is a commit, a branch's full ref, or `HEAD` for the default branch. */
export interface ProposedChange {
  target: string;
  head: string;
  pull?: Pull;
}

/** The default branch's full ref, if the event names it. */
function readDefaultRef(payload: unknown): string | undefined {
  const named = z.object({ repository: z.object({ default_branch: z.string() }) }).safeParse(payload).data;
  return named && `refs/heads/${named.repository.default_branch}`;
}

/** The change that an event on `ref` is about. Nothing for an event on the default branch, which only fills the cache. */
export function readChange(event: string, payload: unknown, ref: string, sha: string): ProposedChange | undefined {
  if (event === 'schedule') return undefined;
  if (event === 'push' || event === 'workflow_dispatch') {
    // A green job that judged nothing would satisfy a required check on that branch's pull request.
    return ref === readDefaultRef(payload) ? undefined : { target: 'HEAD', head: sha };
  }
  if (event === 'pull_request') {
    const { pull_request } = z.object({ pull_request: pull }).parse(payload);
    return { target: commit.parse(pull_request.baseHead), head: commit.parse(pull_request.head), pull: pull_request };
  }
  if (event === 'merge_group') {
    const group = z
      .object({ merge_group: z.object({ base_ref: z.string().startsWith('refs/'), head_sha: commit }) })
      .parse(payload);
    // Not `base_sha`: that may be an earlier entry of the queue, whose faults would then count as old ones.
    return { target: group.merge_group.base_ref, head: group.merge_group.head_sha };
  }
  const why = event === 'pull_request_target' ? ", which would put a fork's code beside this repository's secrets" : '';
  throw new UserError(`Patchproof does not run on \`${event}\`${why}.`, 'Use `pull_request`, `merge_group` or `push`.');
}

/** The verdicts in the input `pass-on`, in any case and with any separator. */
export function readPassOn(text: string): Verdict[] {
  const words = text.toLowerCase().match(/[^\s,[\]"']+/g) ?? [];
  const parsed = z.array(verdict).min(1).safeParse(words);
  if (parsed.success) return parsed.data;
  throw new UserError(
    `\`pass-on\` is "${text}", which is no list of verdicts.`,
    `Choose from ${verdict.options.join(', ')}.`,
  );
}

/** The job that the action runs in, from the runner's variables and event file. */
export function readActionsJob(env: Env) {
  const parsed = runnerVariables.safeParse(withoutBlanks(env));
  if (!parsed.success) {
    throw new UserError(
      `This is no job of GitHub Actions: ${parsed.error.issues[0]?.path.join()} is not set as a runner sets it.`,
      'Elsewhere, run `patchproof verify`.',
    );
  }
  const variables = parsed.data;
  const [owner = '', repo = ''] = variables.GITHUB_REPOSITORY.split('/');
  const token = variables.INPUT_GITHUB_TOKEN;
  const silent = { debug() {}, info() {}, warn() {}, error() {} };
  const payload: unknown = JSON.parse(readFileSync(variables.GITHUB_EVENT_PATH, 'utf8'));
  const change = readChange(variables.GITHUB_EVENT_NAME, payload, variables.GITHUB_REF, variables.GITHUB_SHA);
  return {
    change,
    passOn: readPassOn(variables.INPUT_PASS_ON),
    sha: variables.GITHUB_SHA,
    defaultRef: change ? readDefaultRef(payload) : variables.GITHUB_REF,
    cacheKey: variables.INPUT_CACHE_KEY,
    serverUrl: variables.GITHUB_SERVER_URL,
    workspace: variables.GITHUB_WORKSPACE,
    tempDir: variables.RUNNER_TEMP,
    token,
    at: { owner, repo },
    octokit: new Octokit({ auth: token, baseUrl: variables.GITHUB_API_URL, log: silent }),
    /** No value may come from the repository or the event, since a line break would start another output. */
    setOutputs(outputs: Record<string, string>) {
      const lines = Object.entries(outputs).map(([name, value]) => `${name}=${value}\n`);
      appendFileSync(variables.GITHUB_OUTPUT, lines.join(''));
    },
    addSummary: (markdown: string) => appendFileSync(variables.GITHUB_STEP_SUMMARY, `${markdown}\n`),
  };
}

export type ActionsJob = ReturnType<typeof readActionsJob>;
