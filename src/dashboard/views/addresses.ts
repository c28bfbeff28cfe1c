import type { Viewer } from '../access.ts';

type Query = Record<string, string | number | undefined>;

export const HOME = '/dashboard';

export const runPath = (runId: string) => `${HOME}/runs/${runId}`;

export function address(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return search.size > 0 ? `${path}?${search}` : path;
}

/** Makes the addresses of one run's pages. A guest's carry the key on. */
export type Addresses = (part?: string, query?: Query) => string;

export function runAddresses(runId: string, viewer: Viewer): Addresses {
  const key = viewer.kind === 'guest' ? viewer.key : undefined;
  return (part, query) => address(`${runPath(runId)}${part ? `/${part}` : ''}`, { ...query, key });
}
