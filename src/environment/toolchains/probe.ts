// Asks toolchains for their versions. It asks inside the sandbox, since that is where checks will look.
import type { Toolchain } from '../../ecosystems/shared/toolchains.ts';
import type { SandboxCommand } from '../../sandbox/sandbox.ts';
import { quote } from '../../text/quote.ts';
import type { Session } from '../session.ts';
import { satisfies } from './choose.ts';
import type { Need } from './needs.ts';

const PROBE_TIMEOUT_MS = 120_000;
const MARK = '@@probe ';

/** A toolchain's answer. */
export interface Probed {
  /** Absent if it is missing or does not work. */
  version: string | undefined;
  /** All that it printed. */
  said: string;
}

/** What the host has without any fetching. */
export interface HostSurvey {
  path: string;
  /** The variables that pin the host's version managers. */
  env: Record<string, string>;
  /** For each need, what is on PATH. */
  onPath: Probed[];
}

/** The version in what a toolchain prints. Java may give a bare number in quotes. */
export const versionIn = (text: string): string | undefined => /\d+(\.\d+)+|(?<=version ")\d+/.exec(text)?.[0];

/** Whether an answer is what a need asks for. A word such as `nightly` must be among what the toolchain printed. */
export function fits({ range, constraints: [first] }: Need, { version, said }: Probed): boolean {
  if (!version) return false;
  if (!first || first.range) return satisfies(version, range);
  return said.toLowerCase().includes(/[a-z]*/.exec(first.written.toLowerCase())?.[0] ?? '');
}

/** A script that prints what a toolchain says, only if it works. */
export const probeScript = ({ probe }: Toolchain): string =>
  `said=$(set -o pipefail; { ${probe}; } 2>&1) && echo "$said"`;

const toProbed = (said = ''): Probed => ({ version: versionIn(said), said });

/** Runs scripts one after another in one shell, and returns the output of each. */
async function ask(
  session: Session,
  scripts: string[],
  { env, readable = [] }: Pick<SandboxCommand, 'env'> & { readable?: string[] } = {},
) {
  const script = scripts.map((one) => `printf %s ${quote(MARK)}; ${one}`).join('\n');
  const { output } = await session.inEmptyFolders((empty) => {
    const folders = { ...empty, readable: [...empty.readable, ...readable] };
    return session.executionHost.sandbox.run({
      folders,
      script,
      env,
      timeoutMs: PROBE_TIMEOUT_MS,
      signal: session.signal,
    });
  });
  return output.split(MARK).slice(1);
}

export async function surveyHost(session: Session, needs: Need[]): Promise<HostSurvey> {
  const pins = needs.flatMap(({ toolchain, constraints }) => toolchain.pinHost?.(constraints[0]?.written) ?? []);
  const pinning = `while read -r pin; do export "$pin"; echo "$pin"; done < <(exec 2>/dev/null; ${[...pins, ':'].join('\n')})`;
  const [path = '', pinned = '', ...answers] = await ask(session, [
    'printf %s "$PATH"',
    pinning,
    ...needs.map(({ toolchain }) => probeScript(toolchain)),
  ]);
  const env = Object.fromEntries([...pinned.matchAll(/^(\w+)=(.+)$/gm)].map(([, name, value]) => [name, value]));
  return { path, env, onPath: needs.map((_, index) => toProbed(answers[index])) };
}

/** The host's installations of a toolchain that are not on PATH, such as Debian's PostgreSQL. */
export async function listInstallations(session: Session, toolchain: Toolchain) {
  if (!toolchain.installations) return [];
  const script = `for prefix in ${toolchain.installations}; do
    [ -d "$prefix/bin" ] && (printf '%s\\n' ${quote(MARK)}"$prefix"; PATH="$prefix/bin:$PATH"; ${probeScript(toolchain)})
  done`;
  const [, ...answers] = await ask(session, [script]);
  return answers.map((answer) => {
    const [prefix = '', ...said] = answer.split('\n');
    return { prefix, ...toProbed(said.join('\n')) };
  });
}

/** What each toolchain says with these variables, and with these folders in sight. */
export async function probeWith(
  session: Session,
  toolchains: Toolchain[],
  env: Record<string, string>,
  readable: string[],
): Promise<Probed[]> {
  const answers = await ask(session, toolchains.map(probeScript), { env, readable });
  return toolchains.map((_, index) => toProbed(answers[index]));
}
