import semver from 'semver';
import type { ToolchainRequirement } from '../ecosystems/shared/project.ts';
import { quote } from '../text/quote.ts';
import type { Environment } from './environment.ts';
import type { Session } from './session.ts';

const PROBE_TIMEOUT_MS = 120_000;
const MARK = '@@probe ';

/** The toolchains that commands find when they run, and the PATH and variables that lead to them. */
export interface HostToolchains {
  path: string;
  env: Record<string, string>;
  found: { name: string; version: string; wanted?: string }[];
  missing: string[];
}

/** The version in what a toolchain prints. Java may give a bare number in quotes. */
export const versionIn = (text: string): string | undefined => /\d+(\.\d+)+|(?<=version ")\d+/.exec(text)?.[0];

/** Asks each toolchain for its version. It asks inside the sandbox, since that is where checks will look. */
export async function probeToolchains(session: Session, toolchains: ToolchainRequirement[]): Promise<HostToolchains> {
  const choices = toolchains.flatMap(({ choice }) => choice ?? []);
  const script = [
    ...choices.map(({ variable, script }) => `export ${variable}="$(exec 2>/dev/null; ${script})"`),
    `printf '%s\\n' "${MARK}$PATH" ${choices.map(({ variable }) => `"$${variable}"`).join(' ')}`,
    ...toolchains.map(({ probe }) => `echo ${quote(MARK)}; version=$(${probe} 2>&1) && echo "$version"`),
  ].join('\n');
  const { output } = await session.inEmptyFolders((folders) =>
    session.executionHost.sandbox.run({ folders, script, timeoutMs: PROBE_TIMEOUT_MS, signal: session.signal }),
  );
  const [, settings = '', ...answers] = output.split(MARK);
  const [path = '', ...chosen] = settings.split('\n');
  const env = Object.fromEntries(
    choices.flatMap(({ variable }, index) => (chosen[index] ? [[variable, chosen[index]]] : [])),
  );
  const host: HostToolchains = { path, env, found: [], missing: [] };
  for (const [index, { name, wanted }] of toolchains.entries()) {
    const version = versionIn(answers[index] ?? '');
    if (version) host.found.push({ name, version, ...(wanted && { wanted }) });
    else host.missing.push(name);
  }
  return host;
}

/** Why nothing can be run at all. */
export function reasonsNotToRun({ checks, configured, projects }: Environment, { missing }: HostToolchains): string[] {
  if (checks.length === 0) return ['No checks were found on the base. Name them under "checks:" in .github/agent.yml.'];
  // Configured checks may have no use for a toolchain that detection would, unless set-up needs it.
  const needed = projects.flatMap(({ install, toolchains }) => (install || !configured ? toolchains : []));
  return [...new Set(missing)]
    .filter((name) => needed.some((toolchain) => toolchain.name === name))
    .map((name) => `The toolchain ${name} is not installed where the checks run.`);
}

/** One sentence for each toolchain that is not the version the repository asks for. */
export function versionWarnings(found: HostToolchains['found']): string[] {
  return found.flatMap(({ name, version, wanted }) => {
    const have = semver.coerce(version);
    const differs = have && wanted && semver.validRange(wanted) && !semver.satisfies(have, wanted);
    return differs ? `The checks ran with ${name} ${version}, but the repository asks for ${wanted}.` : [];
  });
}
