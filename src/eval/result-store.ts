import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { errorMessage, UserError } from '../config/user-error.ts';
import type { Journal } from '../store/journal.ts';
import { localJournal } from '../store/journal.ts';
import type { Database } from '../store/schema.ts';
import { lockFolder, openDatabase } from '../store/sqlite/database.ts';

/** A folder's record of every transcript, charge and result, from which an evaluation resumes. */
export class ResultStore {
  readonly #folder: string;
  readonly #db: Database;
  readonly #unlock: () => void;

  private constructor(folder: string, db: Database, unlock: () => void) {
    this.#folder = folder;
    this.#db = db;
    this.#unlock = unlock;
  }

  static async open(folder: string): Promise<ResultStore> {
    await mkdir(folder, { recursive: true }).catch((error) => {
      throw new UserError(`--out cannot be used: ${errorMessage(error)}`, 'Name a folder that can be written.');
    });
    let unlock: () => void;
    try {
      unlock = lockFolder(join(folder, 'ledger.lock'));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(`Another evaluation is using ${folder}.`, 'Wait for it, or give this one its own --out.');
    }
    return new ResultStore(folder, await openDatabase(join(folder, 'ledger.db')), unlock);
  }

  /** The journal of one pipeline that is run on a task. `part` tells several on the same task apart. */
  journal(task: string, part = ''): Promise<Journal> {
    return localJournal(this.#db, JSON.stringify([task, part]));
  }

  /** Records a value, or throws if another is recorded, since results on different terms must not be summed. */
  async pin(what: string, value: string): Promise<void> {
    const pins = await localJournal(this.#db, 'pins');
    if ((await pins.step(what, z.string(), async () => value)) === value) return;
    throw new UserError(
      `${this.#folder} was begun with another ${what}.`,
      'Go back to that one to resume, or give a new --out.',
    );
  }

  /** Deletes the pins and steps unless something was paid for, so that a mistyped setting can be corrected. */
  async startOverIfUnpaid(): Promise<void> {
    if (await this.#db.selectFrom('charges').select('usd').limit(1).executeTakeFirst()) return;
    await this.#db.deleteFrom('steps').execute();
    await this.#db.deleteFrom('messages').execute();
  }

  async deleteStep({ runId }: Journal, step: string): Promise<void> {
    await this.#db.deleteFrom('steps').where('run_id', '=', runId).where('name', '=', step).execute();
  }

  /** What all tasks have cost, including unfinished ones. */
  async spentUsd(): Promise<number> {
    const charges = this.#db.selectFrom('charges').select(({ fn }) => fn.sum('usd').as('usd'));
    return Number((await charges.executeTakeFirstOrThrow()).usd);
  }

  async close(): Promise<void> {
    await this.#db.destroy();
    this.#unlock();
  }
}
