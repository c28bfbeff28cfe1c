import type { Repo } from './client.ts';
import { findOrCreate, httpStatus, NO_RETRY } from './retries.ts';

/** One of the App's comments on an issue or pull request, known by how it starts and edited in place. */
export class StickyComment {
  readonly #repo: Repo;
  readonly #number: number;
  readonly #marker: string;
  #known: { id: number; body?: string } | undefined;

  constructor(repo: Repo, number: number, marker: string) {
    this.#repo = repo;
    this.#number = number;
    this.#marker = marker;
  }

  async read(): Promise<string | undefined> {
    return (await this.#find())?.body;
  }

  /** Creates the comment or edits it. `body` must start with the marker. */
  async write(body: string): Promise<void> {
    const { octokit, at } = this.#repo;
    this.#known ??= await findOrCreate(
      () => this.#find(),
      async () =>
        (await octokit.rest.issues.createComment({ ...at, issue_number: this.#number, body, ...NO_RETRY })).data,
    );
    if (this.#known.body === body) return;
    try {
      await octokit.rest.issues.updateComment({ ...at, comment_id: this.#known.id, body });
      this.#known.body = body;
    } catch (error) {
      const deleted = httpStatus(error) === 404 && !(await this.#find());
      if (!deleted) throw error;
      this.#known = undefined;
      await this.write(body);
    }
  }

  async #find(): Promise<{ id: number; body?: string } | undefined> {
    return (await readOwnComments(this.#repo, this.#number, this.#marker))[0];
  }
}

/** The App's comments on an issue or pull request that start with `prefix`. */
export async function readOwnComments({ octokit, at, bot }: Repo, number: number, prefix: string) {
  const all = await octokit.paginate(octokit.rest.issues.listComments, { ...at, issue_number: number, per_page: 100 });
  // Anyone can write a marker, so the author counts too.
  return all.filter(({ user, body }) => user?.login === bot && body?.startsWith(prefix));
}
