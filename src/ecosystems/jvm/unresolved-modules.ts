import { posix } from 'node:path';
import type { HostileFolder } from '../shared/report-files.ts';
import type { LoadFailure } from '../shared/runner.ts';

const UNRESOLVED =
  /^\[ERROR\] Failed to execute goal (?:\S+ \(\S+\) )?on project ([\w.-]+): (?:Could not resolve dependencies|.{0,1000} in offline mode).*/gm;

/**
 * Those of some Maven modules that stop for want of a download, each as a folder that did not load. The other modules'
 * results then stand, as they do beside a test file that cannot be imported.
 */
export async function findUnresolvedModules(output: string, modules: string[], checkout: HostileFolder) {
  const messages = new Map([...output.matchAll(UNRESOLVED)].map(([message, artifact]) => [artifact, message]));
  const failures: LoadFailure[] = [];
  // Only the summary, which `--quiet` leaves out, says whether other modules were skipped for these.
  for (const file of messages.size > 0 && output.includes('Reactor Summary') ? modules : []) {
    const pom = (await checkout.read(posix.join(file, 'pom.xml'))) ?? '';
    const own = pom.replace(/<parent>[\s\S]{0,2000}?<\/parent>/, '');
    const message = messages.get(/<artifactId>\s*([\w.-]+)/.exec(own)?.[1]);
    if (message) failures.push({ file, message });
  }
  return failures;
}
