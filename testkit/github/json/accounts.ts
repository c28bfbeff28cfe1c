import type { Post, RepoRecord } from '../records.ts';
import type { GitHubSite } from '../site.ts';

const list = (text: string) => text.split(/\s+/);
const USER_LINKS = list(
  'avatar events followers following gists organizations received_events repos starred subscriptions',
);
const REPOSITORY_LINKS = list(`archive assignees blobs branches collaborators comments commits compare contents
  contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues
  keys labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags
  teams trees`);
const REPOSITORY_COUNTS = list(
  'forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count',
);
const REPOSITORY_FEATURES = list('archived disabled has_discussions has_downloads has_pages has_projects has_wiki');
const REACTIONS = list('total_count +1 -1 laugh confused heart hooray eyes rocket');

const each = <T>(names: string[], value: T) => Object.fromEntries(names.map((name) => [name, value]));

/** The `…_url` fields that GitHub's schema requires of an object. */
export const links = (url: string, names: string[]) =>
  Object.fromEntries(names.map((name) => [`${name}_url`, `${url}/${name}`]));

/** An object's id in GraphQL. */
export const nodeId = (kind: string, id: number) => `${kind}_${Buffer.from(String(id)).toString('base64url')}`;

export const reactionsJson = (url: string) => ({ url: `${url}/reactions`, ...each(REACTIONS, 0) });

export function userJson(site: GitHubSite, login: string) {
  const account = site.account(login);
  const url = `${site.api}/users/${encodeURIComponent(login)}`;
  return {
    ...account,
    ...links(url, USER_LINKS),
    node_id: nodeId('U', account.id),
    url,
    html_url: `${site.url}/${encodeURIComponent(login)}`,
    gravatar_id: '',
    site_admin: false,
  };
}

export function appJson(site: GitHubSite) {
  const { id, name, permissions, events = [] } = site.app;
  return {
    id,
    node_id: nodeId('A', id),
    slug: site.slug,
    name,
    description: null,
    owner: userJson(site, 'maintainer'),
    external_url: site.url,
    html_url: `${site.url}/github-apps/${site.slug}`,
    created_at: site.timestamp(0),
    updated_at: site.timestamp(0),
    permissions,
    events,
  };
}

export function repositoryJson(site: GitHubSite, repo: RepoRecord) {
  const url = `${site.api}/repos/${repo.fullName}`;
  const page = `${site.url}/${repo.fullName}`;
  return {
    id: repo.id,
    node_id: nodeId('R', repo.id),
    name: repo.name,
    full_name: repo.fullName,
    owner: userJson(site, repo.owner),
    private: repo.private,
    visibility: repo.private ? 'private' : 'public',
    fork: repo.installationId === undefined,
    default_branch: repo.defaultBranch,
    url,
    html_url: page,
    clone_url: `${page}.git`,
    git_url: `${page.replace('http', 'git')}.git`,
    ssh_url: `${page.replace('http://', 'ssh://git@')}.git`,
    svn_url: page,
    has_issues: true,
    topics: [],
    ...each(['created_at', 'updated_at', 'pushed_at'], repo.createdAt),
    ...each(['description', 'homepage', 'language', 'license', 'mirror_url'], null),
    ...each(REPOSITORY_COUNTS, 0),
    ...each(REPOSITORY_FEATURES, false),
    ...links(url, REPOSITORY_LINKS),
  };
}

/** The fields shared by all that someone wrote. A collaborator is one whatever the role, even `read`. */
export function postJson(site: GitHubSite, repo: RepoRecord, kind: string, written: Post) {
  return {
    id: written.id,
    node_id: nodeId(kind, written.id),
    user: userJson(site, written.author),
    author_association: Object.hasOwn(repo.collaborators, written.author) ? 'COLLABORATOR' : 'NONE',
    body: written.body || null,
    created_at: written.createdAt,
    updated_at: written.updatedAt,
  };
}
