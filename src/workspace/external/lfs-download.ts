import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { z } from 'zod';
import { errorMessage, UserError } from '../../config/user-error.ts';
import { digest } from '../../ecosystems/shared/tree.ts';
import type { Cache } from '../cache.ts';
import { basicAuthorization, type Remote } from '../remote.ts';
import type { LfsObject } from './lfs-pointers.ts';

const MEDIA_TYPE = 'application/vnd.git-lfs+json';
/** The most objects that GitHub takes in one request. */
const MAX_BATCH = 100;
const PARALLEL_DOWNLOADS = 8;
const TIMEOUT_MS = 10 * 60_000;

const download = z.object({
  href: z.url({ protocol: /^https?$/ }),
  header: z.record(z.string(), z.string()).nullish(),
});
const batchAnswer = z.object({
  objects: z.array(z.object({ oid: z.string(), actions: z.object({ download: download.optional() }).nullish() })),
});

/** An object with where its content can be had. */
type Located = LfsObject & z.infer<typeof download>;

/**
 * Downloads objects from a remote's own Git LFS server, and returns the file of each that the server has. GitHub bills
 * for these downloads, so they are cached, in groups by the first digit of their ids: a new file then costs one group.
 */
export async function downloadLfs(
  objects: LfsObject[],
  { remote, cache, scope, signal }: { remote: Remote; cache: Cache; scope: string; signal: AbortSignal },
): Promise<Map<string, string>> {
  const distinct = [...new Map(objects.map(({ oid, size }) => [oid, { oid, size }])).values()];
  const sorted = distinct.sort((one, other) => one.oid.localeCompare(other.oid));
  const files = new Map<string, string>();
  try {
    for (const group of Map.groupBy(sorted, ({ oid }) => oid[0]).values()) {
      const key = (held: LfsObject[]) => digest(['lfs', scope, held.map(({ oid }) => oid)]);
      let entry = await cache.get(key(group), z.array(z.string()));
      if (!entry) {
        const located = await locate(group, remote, signal);
        const oids = located.map(({ oid }) => oid);
        entry =
          (await cache.get(key(located), z.array(z.string()))) ??
          (await cache.put(key(located), oids, (dir) => saveAll(located, dir, signal)));
      }
      for (const oid of entry.value) files.set(oid, join(entry.dir, oid));
    }
  } catch (error) {
    signal.throwIfAborted();
    throw new UserError(
      `The download from Git LFS failed: ${errorMessage(error)}.`,
      "Check the repository's Git LFS quota, and that the server can reach GitHub's downloads.",
    );
  }
  return files;
}

/** Asks the batch API where the objects are. Those that it does not have are left out. */
async function locate(objects: LfsObject[], remote: Remote, signal: AbortSignal): Promise<Located[]> {
  const token = await remote.token?.('read');
  const found = new Map<string, z.infer<typeof download> | undefined>();
  for (let start = 0; start < objects.length; start += MAX_BATCH) {
    const response = await request(`${remote.url.replace(/(\.git)?$/, '.git')}/info/lfs/objects/batch`, signal, {
      method: 'POST',
      headers: {
        accept: MEDIA_TYPE,
        'content-type': MEDIA_TYPE,
        ...(token && { authorization: basicAuthorization(token) }),
      },
      body: JSON.stringify({
        operation: 'download',
        transfers: ['basic'],
        objects: objects.slice(start, start + MAX_BATCH),
      }),
    });
    for (const { oid, actions } of batchAnswer.parse(await response.json()).objects) found.set(oid, actions?.download);
  }
  return objects.flatMap((object) => {
    const where = found.get(object.oid);
    return where ? { ...object, ...where } : [];
  });
}

async function saveAll(objects: Located[], dir: string, signal: AbortSignal): Promise<void> {
  const limit = pLimit(PARALLEL_DOWNLOADS);
  const saving = objects.map((object) => limit(() => save(object, join(dir, object.oid), signal)));
  await Promise.allSettled(saving);
  await Promise.all(saving);
}

async function save({ oid, size, href, header }: Located, file: string, signal: AbortSignal): Promise<void> {
  const { body } = await request(href, signal, { headers: header ?? {} });
  const hash = createHash('sha256');
  async function* checked() {
    let bytes = 0;
    for await (const chunk of body ?? []) {
      bytes += chunk.length;
      if (bytes > size) break;
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest('hex') !== oid) throw new Error('a file is not the one that its pointer names');
  }
  await pipeline(checked, createWriteStream(file));
}

async function request(url: string, signal: AbortSignal, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
  if (!response.ok) throw new Error(`${new URL(url).host} answered ${response.status}`);
  return response;
}
