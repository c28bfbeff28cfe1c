import { execFileSync } from 'node:child_process';
import { APPARMOR_SETTING, type KernelFacts, readKernelFacts } from '../../sandbox/confinement/remedies.ts';
import { findCacheKey } from './cache.ts';
import type { ActionsJob } from './job.ts';

/** Lets the sandbox work, and tells the action's next steps which cache to restore. */
export async function prepareRunner(job: ActionsJob): Promise<number> {
  const setting = settingToChange(process.env.RUNNER_ENVIRONMENT, readKernelFacts());
  if (setting) execFileSync('sudo', ['-n', 'sysctl', '-w', setting], { stdio: 'inherit' });
  job.setOutputs({ 'cache-key': (await findCacheKey(job)) ?? '' });
  return 0;
}

/**
 * The kernel setting that the sandbox needs on Ubuntu 24.04. GitHub's own runners are thrown away after the job. Any
 * other machine is its owner's to change, and the sandbox's error says how.
 */
export function settingToChange(runnerEnvironment: string | undefined, kernel: KernelFacts): string | undefined {
  const isRestricted = kernel.sysctl(APPARMOR_SETTING) === '1' && !kernel.inContainer;
  return runnerEnvironment === 'github-hosted' && isRestricted ? `${APPARMOR_SETTING}=0` : undefined;
}
