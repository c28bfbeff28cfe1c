import { existsSync } from 'node:fs';
import { mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { makeDataDir } from '../config/data-dir.ts';
import { UserError } from '../config/user-error.ts';
import { digest } from '../ecosystems/shared/tree.ts';
import { type Journal, localJournal } from '../store/journal.ts';
import { DAY_MS, type Database } from '../store/schema.ts';
import { lockFolder, openDatabase } from '../store/sqlite/database.ts';
import { removeTree } from '../workspace/remove-tree.ts';

/** How long an interrupted run can be resumed. Its transcripts are deleted after that. */
const MAX_AGE_MS = 7 * DAY_MS;
const DATABASE = 'run.db';

/** The stored steps of one `patchproof run`, kept in the data folder from its start until it ends. */
export class UnfinishedRun {
  readonly isResumed: boolean;
  readonly #dir: string;
  readonly #db: Database;
  readonly #unlock: () => void;

  private constructor(dir: string, db: Database, unlock: () => void, isResumed: boolean) {
    this.#dir = dir;
    this.#db = db;
    this.#unlock = unlock;
    this.isResumed = isResumed;
  }

  /** The run of a repository that `identity` names, begun anew unless it was interrupted. Without one, its latest. */
  static async open(dataDir: string, gitDir: string, identity?: string[]): Promise<UnfinishedRun> {
    makeDataDir(dataDir);
    const parent = join(dataDir, 'unfinished');
    const prefix = digest(gitDir).slice(0, 16);
    const known = await listRecent(parent);
    const name = identity ? `${prefix}-${digest(identity)}` : known.find((one) => one.startsWith(prefix));
    if (!name) throw new UserError('No run in this repository was interrupted.', 'Give a task: patchproof run "Fix …"');
    const dir = join(parent, name);
    await mkdir(dir, { recursive: true, mode: 0o700 });
    let unlock: () => void;
    try {
      unlock = lockFolder(join(dir, 'lock'));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      throw new UserError('This task is already running here.', 'Wait for it, or stop it first.');
    }
    const isResumed = existsSync(join(dir, DATABASE));
    return new UnfinishedRun(dir, await openDatabase(join(dir, DATABASE)), unlock, isResumed);
  }

  /** The journal of one pass through the pipeline. Each answer to a question starts another. */
  journal(pass: number): Promise<Journal> {
    return localJournal(this.#db, `pass-${pass}`);
  }

  /** A run that has no result yet is kept, unless nothing was paid for. Tells whether it was. */
  async close(hasResult: boolean): Promise<boolean> {
    const isKept = !hasResult && !!(await this.#db.selectFrom('charges').select('id').limit(1).executeTakeFirst());
    await this.#db.destroy();
    if (!isKept) await removeTree(this.#dir);
    this.#unlock();
    return isKept;
  }
}

/** The runs in a folder, the latest first. Those that are too old are deleted. */
async function listRecent(parent: string): Promise<string[]> {
  const runs = [];
  for (const name of await readdir(parent).catch(() => [])) {
    const at = (await stat(join(parent, name)).catch(() => undefined))?.mtimeMs ?? 0;
    if (Date.now() - at > MAX_AGE_MS) await removeTree(join(parent, name));
    else runs.push({ name, at });
  }
  return runs.sort((one, other) => other.at - one.at).map(({ name }) => name);
}
