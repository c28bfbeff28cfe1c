import {
  type CheckRunRecord,
  movedLine,
  type PullRecord,
  type RepoRecord,
  type ReviewCommentRecord,
  type ReviewRecord,
} from '../records.ts';
import { found } from '../refusal.ts';
import type { GitHubSite } from '../site.ts';
import { appJson, nodeId, postJson, reactionsJson, repositoryJson, userJson } from './accounts.ts';
import { conversationJson, issueUrls } from './issues.ts';

const hrefs = (urls: Record<string, string>) =>
  Object.fromEntries(Object.entries(urls).map(([name, href]) => [name, { href }]));

function branchJson(site: GitHubSite, repo: RepoRecord, { ref, sha }: PullRecord['base']) {
  return {
    label: `${repo.owner}:${ref}`,
    ref,
    sha,
    user: userJson(site, repo.owner),
    repo: repositoryJson(site, repo),
  };
}

/** A pull request as lists and review events give it: without its size or mergeability. */
export function pullSummaryJson(site: GitHubSite, repo: RepoRecord, pull: PullRecord) {
  const urls = issueUrls(site, repo, pull);
  const related = {
    issue: urls.issue,
    html: urls.page,
    comments: `${urls.issue}/comments`,
    commits: `${urls.pull}/commits`,
    review_comments: `${urls.pull}/comments`,
    review_comment: `${urls.repository}/pulls/comments{/number}`,
    statuses: `${urls.repository}/statuses/${pull.head.sha}`,
  };
  return {
    ...conversationJson(site, repo, pull),
    ...Object.fromEntries(Object.entries(related).map(([name, url]) => [`${name}_url`, url])),
    _links: hrefs({ ...related, self: urls.pull }),
    url: urls.pull,
    diff_url: `${urls.page}.diff`,
    patch_url: `${urls.page}.patch`,
    draft: pull.draft,
    head: branchJson(site, found(site.repo(pull.head.repository)), pull.head),
    base: branchJson(site, repo, pull.base),
    requested_reviewers: (pull.requestedReviewers ?? []).map((login) => userJson(site, login)),
    requested_teams: [],
    auto_merge: null,
    merged_at: pull.merged?.at ?? null,
    merge_commit_sha: pull.merged?.commit ?? null,
  };
}

export function pullJson(site: GitHubSite, repo: RepoRecord, pull: PullRecord) {
  return {
    ...pullSummaryJson(site, repo, pull),
    ...pull.size,
    comments: pull.comments.length,
    review_comments: pull.reviewComments.length,
    maintainer_can_modify: false,
    merged: pull.merged !== undefined,
    merged_by: pull.merged ? userJson(site, pull.merged.by) : null,
    mergeable: null,
    mergeable_state: 'unknown',
  };
}

export function reviewJson(site: GitHubSite, repo: RepoRecord, pull: PullRecord, review: ReviewRecord) {
  const urls = issueUrls(site, repo, pull);
  const html = `${urls.page}#pullrequestreview-${review.id}`;
  const { created_at, updated_at: _, ...written } = postJson(site, repo, 'PRR', review);
  return {
    ...written,
    ...(review.state !== 'PENDING' && { submitted_at: created_at }),
    body: review.body,
    state: review.state,
    commit_id: review.commit,
    html_url: html,
    pull_request_url: urls.pull,
    _links: hrefs({ html, pull_request: urls.pull }),
  };
}

export function reviewCommentJson(site: GitHubSite, repo: RepoRecord, pull: PullRecord, comment: ReviewCommentRecord) {
  const urls = issueUrls(site, repo, pull);
  const self = `${urls.repository}/pulls/comments/${comment.id}`;
  const html = `${urls.page}#discussion_r${comment.id}`;
  return {
    ...postJson(site, repo, 'PRRC', comment),
    url: self,
    html_url: html,
    pull_request_url: urls.pull,
    _links: hrefs({ self, html, pull_request: urls.pull }),
    pull_request_review_id: comment.reviewId,
    in_reply_to_id: comment.inReplyTo,
    commit_id: comment.shift === null ? comment.commit : pull.head.sha,
    original_commit_id: comment.commit,
    path: comment.path,
    diff_hunk: comment.diffHunk,
    subject_type: comment.line === undefined ? 'file' : 'line',
    line: movedLine(comment, comment.line),
    original_line: comment.line ?? 1,
    side: comment.side ?? 'RIGHT',
    start_line: movedLine(comment, comment.startLine),
    original_start_line: comment.startLine ?? null,
    start_side: comment.startLine === undefined ? null : (comment.startSide ?? 'RIGHT'),
    // Deprecated, but required: not worked out.
    position: 1,
    original_position: 1,
    reactions: reactionsJson(self),
  };
}

export function checkRunJson(
  site: GitHubSite,
  repo: RepoRecord,
  { annotations, actions: _, ci, ...run }: CheckRunRecord,
) {
  const url = `${site.api}/repos/${repo.fullName}/check-runs/${run.id}`;
  const counted = { annotations_count: annotations.length, annotations_url: `${url}/annotations` };
  return {
    details_url: site.url,
    external_id: '',
    ...run,
    node_id: nodeId('CR', run.id),
    url,
    html_url: `${site.url}/${repo.fullName}/runs/${run.id}`,
    output: { title: null, summary: null, text: null, ...run.output, ...counted },
    check_suite: { id: ci?.suite ?? repo.id, head_sha: run.head_sha, head_branch: ci?.branch },
    app: { ...appJson(site), ...(ci && { id: site.app.id + 1, slug: ci.app, name: ci.app }) },
    pull_requests: [],
  };
}
