import { type ContextObject, OTHER_KEYS, partlyKnown } from './expressions.ts';
import { matchesFilter } from './filters.ts';
import type { PathFilter } from './jobs.ts';
import { MAX_FILTER_LENGTH, UnreadableFile } from './limits.ts';
import { placeholder, WORKSPACE } from './placeholders.ts';
import type { TriggerSource, WorkflowSource } from './shapes.ts';

/** An event by which a pull request starts a workflow. */
export interface WorkflowEvent {
  name: string;
  pathFilters: PathFilter[];
  trigger?: TriggerSource;
}

/** The usual names of the branch that all work ends in. */
export const MAIN_BRANCHES = ['main', 'master'];
const EVENTS = ['pull_request', 'push', 'pull_request_target', 'merge_group'];
/** What the branch of a pull request may be called. A push filter that takes one of these is written for such branches. */
const TOPIC_BRANCHES = ['', 'feature/', 'feat/', 'fix/', 'fix-', 'bugfix/'].map((prefix) => `${prefix}some-topic`);

/** The events that start a workflow for a pull request into `branch`, or into any branch if none is given. */
export function pullRequestEvents(file: string, { on }: WorkflowSource, branch: string | undefined): WorkflowEvent[] {
  return EVENTS.flatMap((name) => {
    const trigger = on[name];
    if (!trigger || !(name === 'push' ? takesTopicPush(trigger) : takesPullRequest(trigger, branch))) return [];
    const kinds = ['paths', 'paths-ignore'] as const;
    if (kinds.some((kind) => String(trigger[kind]).length > MAX_FILTER_LENGTH))
      throw new UnreadableFile(`has a path filter of more than ${MAX_FILTER_LENGTH} characters`, file);
    return {
      name,
      trigger,
      pathFilters: kinds.flatMap((kind) => (trigger[kind] ? { kind, patterns: trigger[kind] } : [])),
    };
  });
}

function takesTopicPush(trigger: TriggerSource): boolean {
  const isForTags = (trigger.tags ?? trigger['tags-ignore']) && !(trigger.branches ?? trigger['branches-ignore']);
  return !isForTags && TOPIC_BRANCHES.some((branch) => takesBranch(trigger, branch));
}

function takesPullRequest(trigger: TriggerSource, branch: string | undefined): boolean {
  const isOnCommits = trigger.types?.some((type) => /^(opened|synchronize|checks_requested)$/.test(type)) ?? true;
  return isOnCommits && (branch === undefined || takesBranch(trigger, branch));
}

/** Whether a trigger's filters let a branch through. */
export const takesBranch = ({ branches, 'branches-ignore': ignored = [] }: TriggerSource, branch: string): boolean =>
  (!branches || matchesFilter(branches, branch)) && !matchesFilter(ignored, branch);

/** The contexts that are the same in all of a workflow: those of an ordinary pull request, with no label and no secret. */
export function eventContexts(event: string, branch: string | undefined): ContextObject {
  const ordinary = (name: string) => placeholder('ordinary', `github.${name}`);
  const base = branch ?? placeholder('unknown', 'github.base_ref');
  const isPullRequest = event.startsWith('pull_request');
  const user = partlyKnown('github.event.sender', { login: ordinary('actor'), type: 'User' });
  const pullRequest = partlyKnown('github.event.pull_request', {
    number: ordinary('event.pull_request.number'),
    title: ordinary('event.pull_request.title'),
    body: ordinary('event.pull_request.body'),
    state: 'open',
    draft: false,
    merged: false,
    labels: [],
    user,
    head: partlyKnown('github.event.pull_request.head', { ref: ordinary('head_ref'), sha: 'HEAD' }),
    base: partlyKnown('github.event.pull_request.base', { ref: base, sha: 'origin/HEAD' }),
  });
  const ref = event === 'pull_request' ? '1/merge' : ordinary('ref_name');
  const github = partlyKnown('github', {
    event_name: event,
    event: partlyKnown('github.event', {
      action: isPullRequest ? 'synchronize' : null,
      pull_request: isPullRequest ? pullRequest : null,
      head_commit: isPullRequest ? null : { message: ordinary('event.head_commit.message') },
      sender: user,
      repository: partlyKnown('github.event.repository', branch === undefined ? {} : { default_branch: branch }),
      ...Object.fromEntries(['inputs', 'label', 'schedule', 'release', 'comment', 'issue'].map((key) => [key, null])),
    }),
    ref: `refs/${event === 'pull_request' ? 'pull' : 'heads'}/${ref}`,
    ref_name: ref,
    ref_type: 'branch',
    base_ref: isPullRequest ? base : '',
    head_ref: isPullRequest ? ordinary('head_ref') : '',
    actor: ordinary('actor'),
    triggering_actor: ordinary('actor'),
    sha: 'HEAD',
    run_id: '1',
    run_number: '1',
    run_attempt: '1',
    workspace: WORKSPACE,
    token: placeholder('secret', 'GITHUB_TOKEN'),
  });
  const temp = placeholder('late', 'RUNNER_TEMP');
  return {
    github,
    runner: partlyKnown('runner', { os: 'Linux', arch: 'X64', debug: '', temp, tool_cache: temp }),
    secrets: { [OTHER_KEYS]: (name) => placeholder('secret', name) },
    vars: partlyKnown('vars'),
    inputs: {},
  };
}
