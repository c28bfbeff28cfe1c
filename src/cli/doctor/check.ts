import { once } from 'node:events';
import type { Env } from '../../config/settings.ts';
import { errorMessage, UserError } from '../../config/user-error.ts';

/** One result of a check. Anything that is wrong comes with its remedy. */
export type Diagnosis =
  { status: 'ok'; detail: string } | { status: 'warning' | 'failed'; detail: string; remedy: string };

/** Checks one part of an installation. If it throws a `UserError`, that becomes its diagnosis. */
export type DoctorCheck = (env: Env, signal: AbortSignal) => Promise<Diagnosis[]>;

export const ok = (detail: string): Diagnosis => ({ status: 'ok', detail });
export const warning = (detail: string, remedy: string): Diagnosis => ({ status: 'warning', detail, remedy });
export const failed = (detail: string, remedy: string): Diagnosis => ({ status: 'failed', detail, remedy });

const TIMEOUT_SECONDS = 90;

export function diagnoseError(error: unknown): Diagnosis {
  return error instanceof UserError
    ? failed(error.message, error.remedy)
    : failed(`It could not be checked: ${errorMessage(error)}`, 'Fix that cause, and run `patchproof doctor` again.');
}

/** Runs a check. It never rejects and never hangs, so that one check cannot keep the others from being reported. */
export function runDoctorCheck(check: DoctorCheck, env: Env, interrupted: AbortSignal): Promise<Diagnosis[]> {
  const signal = AbortSignal.any([interrupted, AbortSignal.timeout(TIMEOUT_SECONDS * 1000)]);
  const timedOut = failed(
    `There was no answer in ${TIMEOUT_SECONDS} seconds.`,
    "Check the network and this machine's load.",
  );
  return Promise.race([
    once(signal, 'abort').then(() => [timedOut]),
    check(env, signal).catch((error) => [diagnoseError(error)]),
  ]);
}
