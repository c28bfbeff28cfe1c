/** Where in the repository something is written. */
export interface WorkflowPlace {
  file: string;
  line: number;
}

/** A program that a set-up action or a container image provides. */
export interface WorkflowToolchain extends WorkflowPlace {
  name: string;
  /** As written, such as `20.x`, `3.12` or `lts/*`. */
  version?: string;
  /** The file that holds the version, from the root of the checkout. */
  versionFile?: string;
  /** For a version that is known only as the workflow runs, the names of the outputs or variables that hold it. */
  computedFrom?: string[];
}

/** A server that a job runs beside its steps. */
export interface WorkflowService extends WorkflowPlace {
  /** Also a host name by which the steps reach it. */
  name: string;
  image: string;
  env: Record<string, string>;
  /** As Docker writes them: `5432` or `5433:5432`. */
  ports: string[];
  /** The arguments that the image is started with. */
  command?: string[];
  /** Whether Compose builds it from a Dockerfile, in which case it has no image. */
  isBuilt?: boolean | undefined;
}

/** A `run` step, or a well-known action as the command that it stands for. */
export interface WorkflowStep extends WorkflowPlace {
  /** Its `name`, or else its first line. */
  name: string;
  /** With its expressions filled in. What is known only when it runs is a shell variable, such as `${GITHUB_WORKSPACE}`. */
  script: string;
  /** The command line that runs the script, in which `{0}` is the script's file, such as `bash -e {0}`. */
  shell: string;
  /** From the root of the checkout; empty for the root. */
  cwd: string;
  /** The workflow's, the job's and its own variables. The values are plain text. */
  env: Record<string, string>;
  /** Further variables, whose values are known only when it runs. Each value is one word of shell, already quoted. */
  lateEnv: Record<string, string>;
  /** By name, the outputs in its `$GITHUB_OUTPUT` that later steps use, each with the variable in which they expect it. */
  outputs: Record<string, string>;
  /** Set on the step, on its job or on the action that holds it. */
  continueOnError: boolean;
  /** The secrets in its variables, which are left unset. A step with a secret in its script is left out instead. */
  secrets: string[];
  /** Whether a task that it runs calls Docker, and only for servers that are provided. */
  tendsContainers?: true;
  timeoutMinutes?: number;
}

/** The `paths` or the `paths-ignore` of one trigger, in GitHub's pattern syntax. */
export interface PathFilter {
  kind: 'paths' | 'paths-ignore';
  patterns: string[];
}

/** One job on Linux. A matrix gives one for each leg that is taken. */
export interface WorkflowJob extends WorkflowPlace {
  /** Its key in the workflow, after those of the jobs that call it: `test` or `ci/test`. Its legs share it. */
  id: string;
  /** Its id, with the values that tell its legs apart: `test (api)`. */
  name: string;
  /** The workflow that the event starts. `file` differs for a job of a reusable workflow. */
  workflow: string;
  /** The ids of the jobs in the same workflow that it waits for. */
  needs: string[];
  /** Whether it downloads what other jobs uploaded. */
  takesArtifacts?: true;
  /** It prepares a machine for an agent, and none of its steps is a check. */
  setupOnly: boolean;
  /** It runs if any of these lets a change through, or if there is none. */
  pathFilters: PathFilter[];
  toolchains: WorkflowToolchain[];
  services: WorkflowService[];
  steps: WorkflowStep[];
}

/** A workflow, a job or a step that a pull request would run on GitHub, and that cannot run here. */
export interface LeftOut extends WorkflowPlace {
  name: string;
  cause: 'unreadable' | 'platform' | 'deploys' | 'secret' | 'action' | 'expression' | 'container';
  /** Follows the name in a sentence: "needs the secret API_KEY". */
  reason: string;
  /** Whether it seems to judge the code, so that the evidence must name it. */
  looksLikeCheck: boolean;
  /** The `id` of the job that it is or is in. */
  job?: string;
  pathFilters: PathFilter[];
}

/** A script or an unknown action that GitHub would run, whether or not it can run here. */
export interface ReachedStep
  extends WorkflowPlace,
    Pick<WorkflowStep, 'name' | 'shell' | 'cwd' | 'env' | 'continueOnError'> {
  script?: string;
  /** The action or the reusable workflow, without its version. */
  uses?: string;
  /** Whether an `if` may skip it on an ordinary pull request. */
  isConditional: boolean;
  /** The `ref` of each checkout of the repository that is there for it. */
  checkouts?: string[];
  /** Whether it is the first in its leg of its job. */
  isFirst?: boolean;
  /** The toolchains that are set up in its leg of its job. */
  toolchains?: WorkflowToolchain[];
}

/** What a tree's workflows run on a pull request. */
export interface Workflows {
  jobs: WorkflowJob[];
  leftOut: LeftOut[];
}

/** Where a pull request is to be merged. */
export interface Destination {
  branch?: string | undefined;
  /** What the repository may be called, as `owner/name`. */
  repositories?: string[] | undefined;
}
