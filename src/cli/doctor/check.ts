import { once } from 'node:events';
import type { Environment } from '../../config/environment.ts';
import { messageOf, UserError } from '../../config/user-error.ts';

/** What is wrong always comes with what to do about it. */
export type Finding =
  { status: 'ok'; detail: string } | { status: 'warning' | 'failed'; detail: string; remedy: string };

/** May throw a `UserError`, which is then its finding. */
export type Check = (env: Environment, signal: AbortSignal) => Promise<Finding[]>;

export const ok = (detail: string): Finding => ({ status: 'ok', detail });
export const warning = (detail: string, remedy: string): Finding => ({ status: 'warning', detail, remedy });
export const failed = (detail: string, remedy: string): Finding => ({ status: 'failed', detail, remedy });

const LIMIT_SECONDS = 90;

export function failureOf(error: unknown): Finding {
  return error instanceof UserError
    ? failed(error.message, error.remedy)
    : failed(`It could not be checked: ${messageOf(error)}`, 'Mend that cause, and run `patchproof doctor` again.');
}

/** Never rejects and never hangs, so that one check cannot keep the others from being reported. */
export function perform(check: Check, env: Environment, interrupted: AbortSignal): Promise<Finding[]> {
  const signal = AbortSignal.any([interrupted, AbortSignal.timeout(LIMIT_SECONDS * 1000)]);
  const late = failed(`There was no answer in ${LIMIT_SECONDS} seconds.`, "Check the network and this machine's load.");
  return Promise.race([
    once(signal, 'abort').then(() => [late]),
    check(env, signal).catch((error) => [failureOf(error)]),
  ]);
}
