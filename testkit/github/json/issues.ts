import { crc32 } from 'node:zlib';
import { type Comment, type Issue, isPull, type Repo } from '../records.ts';
import type { EvalRepository } from '../site.ts';
import { appJson, links, nodeId, reactionsJson, writtenJson } from './accounts.ts';

export function urlsOf(site: EvalRepository, repo: Repo, issue: Issue) {
  const repository = `${site.api}/repos/${repo.fullName}`;
  return {
    repository,
    issue: `${repository}/issues/${issue.number}`,
    pull: `${repository}/pulls/${issue.number}`,
    page: `${site.url}/${repo.fullName}/${isPull(issue) ? 'pull' : 'issues'}/${issue.number}`,
  };
}

export function labelJson(site: EvalRepository, repo: Repo, name: string) {
  const id = crc32(name);
  const url = `${site.api}/repos/${repo.fullName}/labels/${encodeURIComponent(name)}`;
  return { id, node_id: nodeId('LA', id), url, name, color: 'ededed', default: false, description: null };
}

/** The fields that issues and pull requests share. */
export function conversationJson(site: EvalRepository, repo: Repo, issue: Issue) {
  return {
    ...writtenJson(site, repo, isPull(issue) ? 'PR' : 'I', issue),
    number: issue.number,
    title: issue.title,
    state: issue.state,
    html_url: urlsOf(site, repo, issue).page,
    labels: issue.labels.map((name) => labelJson(site, repo, name)),
    closed_at: issue.state === 'closed' ? issue.updatedAt : null,
    locked: issue.locked ?? false,
    active_lock_reason: null,
    assignee: null,
    assignees: [],
    milestone: null,
  };
}

export function issueJson(site: EvalRepository, repo: Repo, issue: Issue) {
  const urls = urlsOf(site, repo, issue);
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

export function commentJson(site: EvalRepository, repo: Repo, issue: Issue, comment: Comment) {
  const urls = urlsOf(site, repo, issue);
  const url = `${urls.repository}/issues/comments/${comment.id}`;
  return {
    ...writtenJson(site, repo, 'IC', comment),
    url,
    html_url: `${urls.page}#issuecomment-${comment.id}`,
    issue_url: urls.issue,
    performed_via_github_app: comment.author === site.bot ? appJson(site) : null,
    reactions: reactionsJson(url),
  };
}
