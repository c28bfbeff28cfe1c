import type { RepositoryConfig } from '../config/repository.ts';
import type { CheckKind, Step } from '../ecosystems/shared/project.ts';
import type { WantedToolchain } from '../ecosystems/shared/toolchains.ts';
import type { Origin } from '../text/origin.ts';
import type { ProvidedService } from './services/resolve.ts';

/** A program or a C library that a repository asks for. */
export interface ToolchainRequest extends WantedToolchain {
  /** The project that it is for alone, install and all, since others ask for another version. */
  project?: string;
}

/** A server that runs beside a check. */
export type Service = ProvidedService;

/** One command whose result is judged. A check of the configuration or of a workflow becomes one for each of its steps. */
export interface Check extends Step {
  /** Unique among an environment's checks. */
  name: string;
  kind: CheckKind;
  timeoutMs: number;
  required: boolean;
  report?: string;
  /** A suite that the project's usual command leaves out. */
  optional?: boolean;
  from?: Origin | undefined;
  /** The project whose manifest it was found in. */
  project?: string;
  /** A `continue-on-error` step: its result never fails a change. */
  advisory?: boolean;
  /** A linter or a formatter that the workflows do without. If it is red on the base, nobody holds changes to it. */
  outsideCi?: boolean;
  /** The workflow job that it is a step of. A job's steps pass variables on to its later ones. */
  job?: string;
  /** The variables that its workflow gives it, which `prelude` sets. */
  env?: Record<string, string>;
  /** The names of the checks that must run before it. Without this, those are the earlier builds and housekeeping outside any job. */
  needs?: string[] | undefined;
  /** It only arranges files or variables for its job's later steps. */
  housekeeping?: boolean;
  /** What it changes in tracked files stays for the rest of its job. */
  keepsEdits?: boolean;
  /** The services that run beside it. Without this, a suite gets all of the environment's. */
  services?: Service[];
  /** What its job asks for, ahead of the environment's toolchains. */
  toolchains?: ToolchainRequest[];
  /** Why its job has a checkout and an install of its own, if it does. */
  separate?: Separation;
  /** A digest of what its job gives it: variables, services, toolchains, installs and housekeeping. */
  setting?: string;
}

/** A job has other `packages` than those that share an install, another `interpreter`, or runs their checks on another `build`. */
export type Separation = 'packages' | 'interpreter' | 'build';

/** Something that the repository's CI does, or a project that it has, and that is not run here. */
export interface Omission {
  /** The name or the command of a step, a job or a project. */
  name: string;
  /** Follows the name in a sentence: "needs the secret API_KEY". */
  reason: string;
  /** Only checks are named in the evidence. A deploy or an upload is none. */
  isCheck: boolean;
  /** The name of a service that could not be provided, if that is what this is. */
  service?: string;
  from?: Origin | undefined;
}

/** What the installer role proposes. It adds to what was found, and gives way to the configuration. */
export type Proposal = Partial<Pick<RepositoryConfig, 'toolchains' | 'checks' | 'services' | 'env'>> & {
  setup?: string;
};

/** The named checks, in order, with those that must run before them. */
export function withPrerequisites(checks: Check[], names: string[]): Check[] {
  const wanted = new Set(names);
  let needsEveryBuild = false;
  return checks
    .toReversed()
    .filter((check) => {
      if (!wanted.has(check.name) && !(needsEveryBuild && isPreparation(check) && !check.job)) return false;
      for (const name of check.needs ?? []) wanted.add(name);
      needsEveryBuild ||= check.needs === undefined;
      return true;
    })
    .reverse();
}

/** Whether later checks may depend on what a check leaves behind. */
export const isPreparation = ({ kind }: Check): boolean => kind === 'build' || kind === 'other';

/** Whether its services are started for a check. A job's build may migrate a database, or take types from one. */
export const mayUseServices = ({ kind, job }: Check): boolean =>
  job ? kind !== 'lint' && kind !== 'format' : kind === 'test' || kind === 'other';
