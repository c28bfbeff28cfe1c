import type { Logger } from 'probot';
import { StickyComment } from '../../github/comments.ts';
import { logRefusal } from '../../github/faults.ts';
import { STATUS_MARKER } from '../../report/markers.ts';
import type { Progress } from '../../report/progress.ts';
import { type StatusView, statusComment } from '../../report/status-comment.ts';
import type { ContextWith } from '../context.ts';

/** The cost changes with every turn, and GitHub allows all of an installation's runs only 500 writes an hour. */
const COST_INTERVAL_MS = 3 * 60_000;
/** A shorter command is not worth a write. */
const LONG_COMMAND_MS = 60_000;

/**
 * Keeps the status comment of an issue or pull request current. Nothing waits for an edit, and edits that pile up
 * become one.
 */
export class StatusComment {
  readonly #comment: StickyComment;
  readonly #log: Logger;
  #view: StatusView;
  #writing: Promise<void> = Promise.resolve();
  #queued = false;
  #timer: NodeJS.Timeout | undefined;

  constructor({ run, repo }: ContextWith<'run' | 'repo'>, number: number) {
    this.#view = { phase: 'preparing', link: run.link };
    this.#comment = new StickyComment(repo, number, STATUS_MARKER);
    this.#log = run.log;
  }

  readonly report = (progress: Progress): void => {
    if (progress.kind === 'phase' && (progress.phase !== this.#view.phase || progress.phase === 'preparing'))
      this.#show({ phase: progress.phase, running: undefined });
    if (progress.kind === 'plan') this.#show({ plan: progress.plan });
    if (progress.kind === 'subtask')
      this.#show({ subtasks: new Map(this.#view.subtasks).set(progress.id, progress.state) });
    if (progress.kind === 'ran' && progress.run.command === this.#view.running?.command)
      this.#show({ running: undefined });
    if (progress.kind === 'running' && progress.elapsedMs >= LONG_COMMAND_MS) {
      if (!this.#view.running) this.#show({ running: progress });
      this.#view = { ...this.#view, running: progress };
      this.#timer ??= setTimeout(() => this.#show({}), COST_INTERVAL_MS);
    }
    if (progress.kind === 'spend') {
      this.#view = { ...this.#view, spent: progress.spent };
      this.#timer ??= setTimeout(() => this.#show({}), COST_INTERVAL_MS);
    }
  };

  /** Shows the maintainers' comments that the run has taken in. The list only grows. */
  showComments(comments: NonNullable<StatusView['comments']>): void {
    if (comments.length > (this.#view.comments?.length ?? 0)) this.#show({ comments });
  }

  /** Shows how the run ended. Unlike progress, this waits out an outage. A refusal, as by a lock, is only logged. */
  end(ending: string, view: Pick<StatusView, 'plan' | 'planDone'> = {}): Promise<void> {
    return this.#finish({ ...view, ending }).catch(logRefusal(this.#log, 'The status comment could not be written.'));
  }

  /** Ends with a question or a plan. Nobody can answer what they cannot see, so a refusal is thrown. */
  ask(notice: string): Promise<void> {
    return this.#finish({ ending: notice });
  }

  /** Waits for the edits that are under way. */
  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#writing;
  }

  async #finish(change: Partial<StatusView>): Promise<void> {
    await this.flush();
    await this.#comment.write(statusComment({ ...this.#view, ...change }));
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
