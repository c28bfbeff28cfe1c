import semver from 'semver';
import type { Toolchain } from '../detect/ecosystem.ts';
import { quote } from '../detect/shell.ts';
import type { Evidence } from '../evidence.ts';
import type { Session } from '../session.ts';

const PROBE_TIMEOUT_MS = 120_000;
const MARK = '@@probe ';

/** What commands find when they run. */
export interface Machine {
  path: string;
  found: Evidence['toolchains'];
  missing: string[];
}

/** Asks inside the sandbox, since that is where checks will look. */
export async function probeMachine(session: Session, toolchains: Toolchain[]): Promise<Machine> {
  const script = [
    `echo "${MARK}$PATH"`,
    ...toolchains.map(({ probe }) => `echo ${quote(MARK)}; version=$(${probe} 2>&1) && echo "$version"`),
  ].join('\n');
  const { output } = await session.inEmptyCheckout(({ place }) =>
    session.bench.sandbox.run({ place, script, timeoutMs: PROBE_TIMEOUT_MS, signal: session.signal }),
  );
  const [, path = '', ...answers] = output.split(MARK);
  const machine: Machine = { path: path.trim(), found: [], missing: [] };
  for (const [index, { name, wanted }] of toolchains.entries()) {
    const version = /\d+(\.\d+)+|(?<=version ")\d+/.exec(answers[index] ?? '')?.[0];
    if (version) machine.found.push({ name, version, ...(wanted && { wanted }) });
    else machine.missing.push(name);
  }
  return machine;
}

/** One sentence for each toolchain that is not the version the repository asks for. */
export function versionWarnings(found: Machine['found']): string[] {
  return found.flatMap(({ name, version, wanted }) => {
    const have = semver.coerce(version);
    const differs = have && wanted && semver.validRange(wanted) && !semver.satisfies(have, wanted);
    return differs ? `The checks ran with ${name} ${version}, but the repository asks for ${wanted}.` : [];
  });
}
