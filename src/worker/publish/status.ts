import type { Logger } from 'probot';
import type { Plan } from '../../agent/roles/planner.ts';
import type { Repo } from '../../github/client.ts';
import { StickyComment } from '../../github/comments.ts';
import { logRefusal } from '../../github/faults.ts';
import { STATUS_MARKER } from '../../report/markers.ts';
import type { Progress } from '../../report/progress.ts';
import { type StatusView, statusComment } from '../../report/status-comment.ts';

/** The cost changes with every turn, and GitHub allows all of an installation's runs 500 writes an hour. */
const COST_INTERVAL_MS = 3 * 60_000;

/** Keeps an issue's status comment current. Nothing waits for an edit, and edits that pile up become one. */
export class Status {
  readonly #comment: StickyComment;
  readonly #log: Logger;
  #view: StatusView;
  #writing: Promise<void> = Promise.resolve();
  #queued = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(repo: Repo, issue: number, log: Logger, link?: string) {
    this.#view = { phase: 'preparing', link };
    this.#comment = new StickyComment(repo, issue, STATUS_MARKER);
    this.#log = log;
  }

  readonly report = (progress: Progress): void => {
    if (progress.kind === 'phase' && (progress.phase !== this.#view.phase || progress.phase === 'preparing'))
      this.#show({ phase: progress.phase });
    if (progress.kind === 'plan') this.#show({ plan: progress.plan });
    if (progress.kind === 'subtask')
      this.#show({ subtasks: new Map(this.#view.subtasks).set(progress.id, progress.state) });
    if (progress.kind === 'spend') {
      this.#view = { ...this.#view, spent: progress.spent };
      this.#timer ??= setTimeout(() => this.#show({}), COST_INTERVAL_MS);
    }
  };

  /** Unlike progress, an ending waits out an outage. A refusal, as by a lock, does not undo the work that it tells of. */
  end(ending: string, planDone = false): Promise<void> {
    return this.#finish(ending, planDone).catch(logRefusal(this.#log, 'The status comment could not be written.'));
  }

  /** Ends with a question or a plan. Nobody can answer what they cannot see, so a refusal is the caller's. */
  ask(notice: string): Promise<void> {
    return this.#finish(notice, false);
  }

  async #finish(ending: string, planDone: boolean): Promise<void> {
    await this.settle();
    await this.#comment.write(statusComment({ ...this.#view, ending, planDone }));
  }

  /** For a run that did none of the plan's work, but changed how it stands. */
  restate(plan: Plan, ending: string, planDone: boolean): Promise<void> {
    this.#view = { ...this.#view, plan };
    return this.end(ending, planDone);
  }

  async settle(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#writing;
  }

  #show(change: Partial<StatusView>): void {
    this.#view = { ...this.#view, ...change };
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#queued) return;
    this.#queued = true;
    this.#writing = this.#writing
      .then(() => {
        this.#queued = false;
        return this.#comment.write(statusComment(this.#view));
      })
      .catch((error) => this.#log.warn({ err: error }, 'The status comment could not be updated.'));
  }
}
