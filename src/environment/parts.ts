import type { ServiceConfig } from '../config/repository.ts';
import type { CheckKind, Step } from '../ecosystems/shared/project.ts';
import type { Origin } from '../text/origin.ts';

/** A program or a C library that a repository asks for. */
export interface ToolchainRequest {
  /** Such as `node`, `postgresql` or `libpq`. */
  name: string;
  /** As the repository writes it: a version, the start of one, a range or a word such as `lts/*`. Absent if any will do. */
  version?: string | undefined;
  from?: Origin | undefined;
}

/** A server that runs beside a check. */
export interface Service extends ServiceConfig {
  /** The programs that `run` and `ready` call. */
  toolchains?: ToolchainRequest[];
  from?: Origin | undefined;
}

/** A workflow's `paths` and `paths-ignore`, as GitHub's patterns. */
export interface PathFilter {
  paths?: string[] | undefined;
  ignore?: string[] | undefined;
}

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
  /** A `continue-on-error` step: its result never fails a change. */
  advisory?: boolean;
  /** The repository's CI runs it only for a change to these paths. */
  filter?: PathFilter;
  /** The workflow job that it is a step of. A job's steps pass variables on to its later ones. */
  job?: string;
  /** Its own variables, over the environment's. `${NAME}` in a value is expanded when it runs. */
  env?: Record<string, string>;
  /** The services that run beside it. Without this, a suite gets all of the environment's. */
  services?: Service[];
  /** The toolchains that it needs in another version than the environment's. */
  toolchains?: ToolchainRequest[];
}

/** Something that the repository's CI does and that cannot be done here. */
export interface LeftOut {
  /** The step's name or command. */
  name: string;
  /** Ends the sentence "… was not run, since": `it needs the secret TOKEN`. */
  reason: string;
  /** Only checks are named in the evidence. A deploy or an upload is none. */
  isCheck: boolean;
  from?: Origin | undefined;
  filter?: PathFilter;
}
