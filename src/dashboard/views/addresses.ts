import type { Viewer } from '../access.ts';

type Query = Record<string, string | number | undefined>;

export const HOME = '/dashboard';

export const runPath = (runId: string) => `${HOME}/runs/${runId}`;

/** A path with a query string, which leaves out the values that are undefined. */
export function address(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return search.size > 0 ? `${path}?${search}` : path;
}

/** Makes the address of a run's page, or of a part of it. For a guest, each address holds the link's key. */
export type Addresses = (part?: string, query?: Query) => string;

export function runAddresses(runId: string, viewer: Viewer): Addresses {
  const key = viewer.kind === 'guest' ? viewer.key : undefined;
  return (part, query) => address(`${runPath(runId)}${part ? `/${part}` : ''}`, { ...query, key });
}
