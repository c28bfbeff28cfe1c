import { crc32 } from 'node:zlib';
import { type CommentRecord, type IssueRecord, isPull, type RepoRecord } from '../records.ts';
import type { GitHubSite } from '../site.ts';
import { appJson, links, nodeId, postJson, reactionsJson } from './accounts.ts';

export function issueUrls(site: GitHubSite, repo: RepoRecord, issue: IssueRecord) {
  const repository = `${site.api}/repos/${repo.fullName}`;
  return {
    repository,
    issue: `${repository}/issues/${issue.number}`,
    pull: `${repository}/pulls/${issue.number}`,
    page: `${site.url}/${repo.fullName}/${isPull(issue) ? 'pull' : 'issues'}/${issue.number}`,
  };
}

export function labelJson(site: GitHubSite, repo: RepoRecord, name: string) {
  const id = crc32(name);
  const url = `${site.api}/repos/${repo.fullName}/labels/${encodeURIComponent(name)}`;
  return { id, node_id: nodeId('LA', id), url, name, color: 'ededed', default: false, description: null };
}

/** The fields that issues and pull requests share. */
export function conversationJson(site: GitHubSite, repo: RepoRecord, issue: IssueRecord) {
  return {
    ...postJson(site, repo, isPull(issue) ? 'PR' : 'I', issue),
    number: issue.number,
    title: issue.title,
    state: issue.state,
    html_url: issueUrls(site, repo, issue).page,
    labels: issue.labels.map((name) => labelJson(site, repo, name)),
    closed_at: issue.state === 'closed' ? issue.updatedAt : null,
    locked: issue.locked ?? false,
    active_lock_reason: null,
    assignee: null,
    assignees: [],
    milestone: null,
  };
}

export function issueJson(site: GitHubSite, repo: RepoRecord, issue: IssueRecord) {
  const urls = issueUrls(site, repo, issue);
  const pull = { url: urls.pull, html_url: urls.page, diff_url: `${urls.page}.diff`, patch_url: `${urls.page}.patch` };
  return {
    ...conversationJson(site, repo, issue),
    ...links(urls.issue, ['labels', 'comments', 'events']),
    ...(isPull(issue) && { draft: issue.draft, pull_request: pull }),
    url: urls.issue,
    repository_url: urls.repository,
    comments: issue.comments.length,
    reactions: reactionsJson(urls.issue),
  };
}

export function commentJson(site: GitHubSite, repo: RepoRecord, issue: IssueRecord, comment: CommentRecord) {
  const urls = issueUrls(site, repo, issue);
  const url = `${urls.repository}/issues/comments/${comment.id}`;
  return {
    ...postJson(site, repo, 'IC', comment),
    url,
    html_url: `${urls.page}#issuecomment-${comment.id}`,
    issue_url: urls.issue,
    performed_via_github_app: comment.author === site.bot ? appJson(site) : null,
    reactions: reactionsJson(url),
  };
}
