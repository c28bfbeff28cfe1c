import { z } from 'zod';
import type { Repo } from './client.ts';
import { isRefusal } from './faults.ts';
import { httpStatus, withRetries } from './retries.ts';

const TIMEOUT_MS = 30_000;

/** Where uploads are served on GitHub's own host: today, under a repository, and on older Enterprise Servers. */
const ON_SITE = /^\/(?:user-attachments\/assets|[\w.-]+\/[\w.-]+\/assets\/\d+|storage\/user\/\d+\/files)\/[\w.-]+$/;
const UPLOAD_HOSTS = /^(?:private-)?user-images\.githubusercontent\.com$/;

/** Whether an address is that of a file which someone uploaded to a post on the GitHub at `site`. */
export function isAttachment(url: URL, site: URL): boolean {
  if (url.protocol !== site.protocol || url.username || url.password) return false;
  if (url.host === site.host) return ON_SITE.test(url.pathname);
  // An Enterprise Server with subdomain isolation has a host for them.
  return site.host === 'github.com' ? UPLOAD_HOSTS.test(url.host) : url.host === `media.${site.host}`;
}

const rendered = z.array(z.object({ body: z.string().nullish(), body_html: z.string().nullish() })).catch([]);
const fileName = ({ pathname }: URL) => pathname.slice(pathname.lastIndexOf('/') + 1);

/**
 * Downloads what people attached to one repository's posts. In a private repository the address in a post's Markdown
 * needs a browser's session, but the post's HTML has a signed link, which is good for five minutes.
 */
export class AttachmentReader {
  readonly #repo: Repo;
  readonly #site: URL;
  readonly #token: () => Promise<string> | undefined;
  readonly #signal: AbortSignal;

  constructor(repo: Repo, cloneUrl: string, signal: AbortSignal) {
    this.#repo = repo;
    this.#site = new URL(cloneUrl);
    this.#token = () => repo.remote(cloneUrl).token?.('read');
    this.#signal = signal;
  }

  /** A file's bytes, cut off once there are more than `maxBytes`. `numbers` are where its post may be. */
  async read(address: string, numbers: number[], maxBytes: number): Promise<Buffer | { problem: string }> {
    const url = URL.parse(address, this.#site.origin);
    if (!url || !isAttachment(url, this.#site))
      return { problem: 'it was not uploaded to this GitHub, and nothing else is fetched' };
    const signed = await this.#signedLink(address, url, numbers);
    try {
      const download = (from: URL, token?: string) => withRetries(() => this.#download(from, maxBytes, token), 1);
      if (signed) return await download(signed);
      if (url.host !== this.#site.host) return await download(url);
      // A public file needs no token, and GitHub may turn away one that it does not take for uploads.
      return await download(url, await this.#token()).catch(() => download(url));
    } catch (error) {
      this.#signal.throwIfAborted();
      const status = httpStatus(error);
      return { problem: status ? `GitHub answered ${status} when it was asked for` : 'its download failed' };
    }
  }

  /** `fetch` drops the token when it is redirected to another host, as it is to GitHub's storage. */
  async #download(url: URL, maxBytes: number, token: string | undefined): Promise<Buffer> {
    const response = await fetch(url, {
      headers: token ? { authorization: `token ${token}` } : {},
      signal: AbortSignal.any([this.#signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (!response.ok) {
      await response.body?.cancel();
      throw Object.assign(new Error('An attachment was not served.'), { status: response.status });
    }
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) break;
    }
    return Buffer.concat(chunks);
  }

  async #signedLink(address: string, url: URL, numbers: number[]): Promise<URL | undefined> {
    for (const number of numbers) {
      for await (const { body, body_html } of this.#posts(number)) {
        if (!body?.includes(address)) continue;
        const links = [...(body_html ?? '').matchAll(/<img\s[^>]*?\bsrc="([^"]+)"/g)].flatMap(
          ([, source = '']) => URL.parse(source.replaceAll('&amp;', '&'), this.#site.origin) ?? [],
        );
        return links.find((link) => link.search && isAttachment(link, this.#site) && isSameFile(link, url));
      }
    }
    return undefined;
  }

  /** An issue or pull request and all that was said on it, as HTML too. Each list is read only if it is reached. */
  async *#posts(number: number) {
    const { octokit, at } = this.#repo;
    const mediaType = { format: 'full' };
    const issue = { ...at, issue_number: number, mediaType };
    const pull = { ...at, pull_number: number, per_page: 100, mediaType };
    try {
      const { data } = await octokit.rest.issues.get(issue);
      yield* rendered.parse([data]);
      yield* rendered.parse(await octokit.paginate(octokit.rest.issues.listComments, { ...issue, per_page: 100 }));
      if (!data.pull_request) return;
      yield* rendered.parse(await octokit.paginate(octokit.rest.pulls.listReviewComments, pull));
      yield* rendered.parse(await octokit.paginate(octokit.rest.pulls.listReviews, pull));
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }
}

/** A signed link names the upload's id, with a number before it and an extension after it. */
const isSameFile = (link: URL, url: URL) => fileName(link).includes(fileName(url));
