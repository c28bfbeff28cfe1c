import type { InstallSource } from '../environment/install-source.ts';
import { Provisioner } from '../environment/provisioner.ts';
import { findRaisedVersions, type RaisedVersion, withOwnVersions } from '../environment/raised-versions.ts';
import { toolchainRequests } from '../environment/requests.ts';
import type { Session } from '../environment/session.ts';
import { VERSION_FILES } from '../environment/sources/version-files.ts';
import { WORKFLOW_FILES } from '../environment/sources/workflows/read.ts';
import { reportedName } from '../environment/toolchains/catalog.ts';
import { provideToolchains } from '../environment/toolchains.ts';
import { formatOrigin, type Origin } from '../text/origin.ts';
import type { ProvidedBase } from './base-environment.ts';

const statesVersions = (path: string) => VERSION_FILES.test(path) || WORKFLOW_FILES.test(path);

/**
 * What a change runs with once the versions that it raises are followed. The baseline keeps the base's versions, so a test
 * that the new one breaks is a failure. `before` gets the new one, so a test that it alone turns green is no proof.
 */
export async function followVersions(
  session: Session,
  given: ProvidedBase,
  head: InstallSource,
): Promise<ProvidedBase> {
  if (given.base.tree.fingerprint(statesVersions) === head.tree.fingerprint(statesVersions)) return given;
  const sources = await given.ownSource(head);
  const environments = { used: given.base.environment, known: sources.known, own: sources.own.environment };
  const raised = await findRaisedVersions(environments, given.host.found, head.tree);
  const followed = raised.flatMap(({ toolchain, promise }) => (promise ? [] : toolchain));
  const provided = followed.length > 0 ? await provide(session, given, withOwnVersions(environments, followed)) : given;
  // No job runs with a version that only a file promises, so what fails for want of the new one would not fail in CI.
  const promised = raised.filter(({ promise }) => promise?.by === 'file');
  const unmet = promised.map((one) => ({ name: reportedName(one.toolchain), reason: describe(one) }));
  const further = promised.map(({ toolchain: { name }, wanted }) => ({
    name,
    version: wanted.written,
    from: wanted.from,
  }));
  const { host } = provided;
  // A version that could not be had has a note of its own.
  const isOneSided = ({ toolchain, promise }: RaisedVersion) =>
    promise ? promise.by === 'job' : !host.unmet.some(({ name }) => name === reportedName(toolchain));
  return {
    ...provided,
    further,
    host: {
      ...host,
      unmet: [...host.unmet, ...unmet],
      notes: [...host.notes, ...raised.filter(isOneSided).map(describe)],
    },
    ownSource: async (other) => (other === head ? sources : given.ownSource(other)),
  };
}

async function provide(session: Session, given: ProvidedBase, environment: InstallSource['environment']) {
  const base = { ...given.base, environment };
  const host = await provideToolchains(session, toolchainRequests(environment));
  const provisioner = new Provisioner(session, host, base);
  return { ...given, base, provisioner, host: await provisioner.withShortfalls(environment.checks) };
}

function describe({ toolchain, old, wanted, promise }: RaisedVersion): string {
  const place = (from: Origin | undefined) => (from ? formatOrigin(from) : 'the repository');
  const fact = `The change asks for ${toolchain.name} ${wanted.written} (${place(wanted.from)})`;
  if (!promise) return `${fact}, so it was not tried with the base's ${old}.`;
  const { from, version } = promise.request;
  if (promise.by === 'job') return `${fact}. The base's checks ran with ${old}, as ${place(from)} still does.`;
  return `${fact}, but ${place(from)} still names ${version}, so the base's checks ran with ${old}. Raise that too, or keep the code working there.`;
}
