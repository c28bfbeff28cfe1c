import type { SetupStep, Step } from '../detect/ecosystem.ts';
import type { Tree } from '../detect/project.ts';
import type { Environment } from '../detect/recipe.ts';
import type { State } from '../evidence.ts';
import type { Trust } from './network.ts';

/** Why a set-up command runs. */
export interface SetupReason {
  state: State;
  trust: Trust;
  repeat?: boolean;
}

/** The tree whose manifests say what to install. */
export interface InstallSource extends SetupReason {
  commit: string;
  project: Tree;
  environment: Environment;
}

/** A project's own install scripts are commands like any other, and come from the base. */
export function linkFor(base: InstallSource, source: InstallSource): SetupStep[] {
  const isOurs = ({ script }: SetupStep) => script !== undefined;
  const inherited = base.environment.link.filter((step) => !isOurs(step) && survives(step, base, source));
  return [...source.environment.link.filter(isOurs), ...inherited];
}

/** False if a command belongs to a folder of the base that another tree no longer has. */
export function survives({ cwd }: Step, base: InstallSource, source: InstallSource): boolean {
  return source.project.hasFolder(cwd) || !base.project.hasFolder(cwd);
}
