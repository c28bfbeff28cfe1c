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

/** Every App gets the events about its installations, and they have no `repository`. */
function sendInstallationEvent({ site, repo, actor }: ActionContext, event: string, fields: object): Delivery {
  const installation = { id: found(repo.installationId), app_id: site.app.id, account: userJson(site, repo.owner) };
  return site.webhooks.send(event, { ...fields, installation, sender: userJson(site, actor) });
}

export function removeApp(act: ActionContext): Delivery {
  const delivery = sendInstallationEvent(act, 'installation_repositories', {
    action: 'removed',
    repository_selection: 'selected',
    repositories_added: [],
    repositories_removed: [listed(act.repo)],
    requester: null,
  });
  act.repo.installationId = undefined;
  return delivery;
}

/** Takes the App off every repository of this one's owner. */
export function uninstallApp(act: ActionContext): Delivery {
  const repos = act.site.repos.filter(({ installationId }) => installationId === act.repo.installationId);
  const delivery = sendInstallationEvent(act, 'installation', { action: 'deleted', repositories: repos.map(listed) });
  for (const repo of repos) repo.installationId = undefined;
  return delivery;
}

export function deleteRepository(act: ActionContext): Delivery {
  act.site.repos.splice(act.site.repos.indexOf(act.repo), 1);
  return sendEvent(act, 'repository', { action: 'deleted' });
}

export function makePublic(act: ActionContext): [Delivery, Delivery] {
  act.repo.private = false;
  return [sendEvent(act, 'repository', { action: 'publicized' }), sendEvent(act, 'public', {})];
}
