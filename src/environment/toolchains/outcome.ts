// Puts into words what the checks ran with, and where that falls short of what the repository asks for.
import { formatOrigin, type Origin } from '../../text/origin.ts';
import { reportedName } from './catalog.ts';
import { isCloseEnough, satisfies } from './choose.ts';
import type { Need } from './needs.ts';
import { fits, type Probed } from './probe.ts';

/** A toolchain that is missing, or whose version may be why a check fails. */
export interface UnmetToolchain {
  name: string;
  wanted?: string | undefined;
  /** The version that ran in its place. */
  found?: string | undefined;
  from?: Origin | undefined;
  /** The cause and the remedy, in whole sentences. */
  reason: string;
}

/** Why a toolchain was not fetched: the end of a sentence, and what the operator can do. */
export interface FetchObstacle {
  cause: string;
  remedy?: string;
}

export interface ToolchainOutcome {
  found?: { name: string; version: string; wanted?: string };
  unmet?: UnmetToolchain;
  /** Says that the version is not the one asked for. */
  note?: string;
}

export function describeOutcome(need: Need, probed: Probed, obstacle: FetchObstacle | undefined): ToolchainOutcome {
  const { toolchain, constraints } = need;
  const { version } = probed;
  const name = reportedName(toolchain);
  const broken = constraints.find(({ range }) => version && range && !satisfies(version, range));
  const { written: wanted, from = need.from } = broken ?? constraints[0] ?? {};
  const found = version ? { name, version, ...(wanted && { wanted }) } : undefined;
  if (fits(need, probed)) return { found };

  const asker = from ? formatOrigin(from) : 'the repository';
  const fact = version
    ? `The checks ran with ${name} ${version}, but ${asker} asks for ${wanted}`
    : `The toolchain ${name} is not installed where the checks run${wanted ? ` (${asker} asks for ${wanted})` : ''}`;
  const stated = obstacle ? `${fact}, and ${obstacle.cause}.` : `${fact}.`;
  // A program that only comes with another, as a package manager may, is seldom held to its version.
  const isHarmless = version && (!toolchain.conda || (constraints[0]?.range && isCloseEnough(need, version)));
  if (isHarmless) return { found, note: stated };
  const install = `Install ${toolchain.name}${wanted ? ` ${wanted}` : ''} where Patchproof runs`;
  const reason = `${stated} ${install}${obstacle?.remedy ? `, or ${obstacle.remedy}` : ''}.`;
  return { found, unmet: { name, wanted, found: version, from, reason }, ...(version && { note: reason }) };
}
