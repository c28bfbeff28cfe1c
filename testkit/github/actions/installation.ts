import { nodeId, userJson } from '../json/accounts.ts';
import type { RepoRecord } from '../records.ts';
import { found } from '../refusal.ts';
import type { Delivery } from '../webhooks.ts';
import { type ActionContext, sendEvent } from './context.ts';

const listed = ({ id, name, fullName, private: isPrivate }: RepoRecord) => ({
  id,
  node_id: nodeId('R', id),
  name,
  full_name: fullName,
  private: isPrivate,
});

/** Sends an event about the installation. Every App gets these, and they have no `repository`. */
function sendInstallationEvent({ site, repo, actor }: ActionContext, event: string, fields: object): Delivery {
  const installation = { id: found(repo.installationId), app_id: site.app.id, account: userJson(site, repo.owner) };
  return site.webhooks.send(event, { ...fields, installation, sender: userJson(site, actor) });
}

/** Takes the App off one repository. */
export function removeApp(context: ActionContext): Delivery {
  const delivery = sendInstallationEvent(context, 'installation_repositories', {
    action: 'removed',
    repository_selection: 'selected',
    repositories_added: [],
    repositories_removed: [listed(context.repo)],
    requester: null,
  });
  context.repo.installationId = undefined;
  return delivery;
}

/** Takes the App off every repository of this one's owner. */
export function uninstallApp(context: ActionContext): Delivery {
  const repos = context.site.repos.filter(({ installationId }) => installationId === context.repo.installationId);
  const delivery = sendInstallationEvent(context, 'installation', {
    action: 'deleted',
    repositories: repos.map(listed),
  });
  for (const repo of repos) repo.installationId = undefined;
  return delivery;
}

export function deleteRepository(context: ActionContext): Delivery {
  context.site.repos.splice(context.site.repos.indexOf(context.repo), 1);
  return sendEvent(context, 'repository', { action: 'deleted' });
}

export function makePublic(context: ActionContext): [Delivery, Delivery] {
  context.repo.private = false;
  return [sendEvent(context, 'repository', { action: 'publicized' }), sendEvent(context, 'public', {})];
}
