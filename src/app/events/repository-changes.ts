import { z } from 'zod';
import type { Removal } from '../../store/removals.ts';

// What a delivery says of its repositories, apart from any work that it asks for.

const repository = z.object({ id: z.number(), private: z.boolean().optional() });
const repositories = z.array(repository).catch([]);

const news = z.object({
  action: z.string().optional(),
  installation: z.object({ id: z.number() }).optional().catch(undefined),
  repository: repository.optional().catch(undefined),
  repositories,
  repositories_added: repositories,
  repositories_removed: repositories,
});

const ids = (listed: { id: number }[]) => listed.map(({ id }) => id);

/** The repositories that a payload of any event shows to be public. */
export function shownPublic(payload: unknown): number[] {
  const told = news.safeParse(payload).data;
  if (!told) return [];
  const all = [told.repository ?? [], told.repositories, told.repositories_added, told.repositories_removed].flat();
  return ids(all.filter((one) => one.private === false));
}

/** The repositories that the App has lost, if the event is about that. */
export function removalIn(event: string, payload: unknown): Removal | undefined {
  const told = news.safeParse(payload).data;
  if (!told) return undefined;
  const installationId = told.installation?.id;
  switch (`${event}.${told.action}`) {
    case 'installation.deleted':
      return { cause: 'uninstalled', installationId, repositoryIds: ids(told.repositories) };
    case 'installation_repositories.removed':
      return { cause: 'removed', installationId, repositoryIds: ids(told.repositories_removed) };
    case 'repository.deleted':
      return told.repository && { cause: 'deleted', installationId, repositoryIds: [told.repository.id] };
    default:
      return undefined;
  }
}
