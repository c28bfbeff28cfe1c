import { joinPrompt } from '../../agent/prompt.ts';
import type { Finish } from '../../agent/roles/coder.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { failedExamTests, isJustified, untestedCode } from '../../report/untested.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { examPrompt, untestedPrompt } from '../prompts.ts';
import type { CoderTask } from './coder.ts';
import { feedbackFor, normaliseFailure } from './feedback.ts';

/** A message for a coder whose round has been verified. */
export interface FollowUp {
  about: 'checks' | 'exam' | 'untested';
  text: string;
}

const failureKeys = (evidence: Evidence) =>
  failedExamTests(evidence).map(({ file, name, message }) => ({
    test: `${file} ${name}`,
    failure: `${file} ${name} ${normaliseFailure(message)}`,
  }));

/** Decides what goes back to one coder, round after round. Nothing is sent twice. */
export class FollowUps {
  readonly #plan: Plan;
  readonly #seen: Evidence[] = [];
  /** The examiner's failures that a coder has been shown. */
  readonly #shown: ReturnType<typeof failureKeys>;
  #mayTrim: boolean;
  #lastTree: string | undefined;

  constructor(plan: Plan, { scrutiny, answered, task }: Pick<CoderTask, 'scrutiny' | 'answered' | 'task'>) {
    this.#plan = plan;
    // Untested code goes back once in a run: not to a fixer, nor to a coder that was only to fix CI or a conflict.
    this.#mayTrim = Boolean(scrutiny?.mutate) && !answered && !task.cause && plan.changesBehaviour !== false;
    this.#shown = answered ? failureKeys(answered) : [];
  }

  /** The message about work that others did. If this coder then fails the checks in the same way, it has one more try. */
  first(evidence: Evidence): FollowUp | undefined {
    const followUp = this.next(evidence, undefined);
    this.#seen.pop();
    return followUp;
  }

  /** Failing checks come first, then the examiner's tests, and untested code once all else is settled. */
  next(evidence: Evidence, finish: Finish | undefined): FollowUp | undefined {
    const checks = evidence.head.tree !== this.#lastTree && feedbackFor(evidence, this.#seen, this.#plan);
    this.#lastTree = evidence.head.tree;
    this.#seen.push(evidence);
    if (checks) return { about: 'checks', text: checks };
    if (evidence.verdict === 'failed' || evidence.verdict === 'unverified') return undefined;
    return this.#exam(evidence, Boolean(finish?.disputes?.length)) ?? this.#untested(evidence);
  }

  #exam(evidence: Evidence, isDisputed: boolean): FollowUp | undefined {
    const failures = failureKeys(evidence);
    const key = isDisputed ? 'test' : 'failure';
    if (failures.every((one) => this.#shown.some((shown) => shown[key] === one[key]))) return undefined;
    this.#shown.push(...failures);
    const text = joinPrompt(
      examPrompt(evidence),
      "An examiner wrote these tests from the task, without seeing your change, and they fail on it. The runtime runs its own copy, with the base's test helpers and settings, so editing or adding them changes nothing.",
      'If a test is right, fix the cause for all inputs of its kind. If it asks for something that the task does not, leave the code alone and say why under `disputes`: the maintainer then sees both sides. Then call finish again.',
    );
    return { about: 'exam', text };
  }

  #untested(evidence: Evidence): FollowUp | undefined {
    const items = untestedCode(evidence);
    if (!this.#mayTrim || items.length === 0 || evidence.tests.fixed.length === 0 || isJustified(evidence))
      return undefined;
    this.#mayTrim = false;
    const text = joinPrompt(
      untestedPrompt('untested', items),
      'Your change passes, but no test checks the parts above. For each: test it, remove it, or say under `justification` why it stays as it is. You are asked only once. Then call finish again.',
    );
    return { about: 'untested', text };
  }
}
