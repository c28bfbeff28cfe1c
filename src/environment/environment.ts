import type { RepositoryConfig } from '../config/repository.ts';
import { enterProjects, findProjects, withoutInstalls } from '../ecosystems/projects.ts';
import type { Project, SetupStep, Step } from '../ecosystems/shared/project.ts';
import { digest, type Tree } from '../ecosystems/shared/tree.ts';
import { kindsIn } from './commands.ts';
import { scriptExpander } from './expand.ts';
import type { Check, Omission, Proposal, Service, ToolchainRequest } from './parts.ts';
import { commandKey, strictly, toCheckSteps, uniquelyNamed } from './sources/declared-checks.ts';
import { besideWorkflows, chooseProjects, detectChecks, markOutsideCi } from './sources/detected-checks.ts';
import { chooseJobs, listSteps, type WorkflowUse } from './sources/from-workflows.ts';
import { readJobInstall } from './sources/steps/job-installs.ts';
import { mergeChecks, withSettings } from './sources/steps/merge-jobs.ts';
import type { JobCommand, JobPlan } from './sources/steps/plan-job.ts';
import { findSurroundings } from './sources/surroundings.ts';
import type { Workflows } from './sources/workflows/jobs.ts';

export type { Check };

/** How to set up and check one tree. It is plain data, worked out without running anything. */
export interface Environment {
  /** With `install` as the configuration has it. */
  projects: Project[];
  /** In order of precedence: the configuration's, the workflows', those of version files. `toolchainRequests` gives all. */
  toolchains: ToolchainRequest[];
  /** Every request, once the base has run with them. Leaving out a check must not alter what the others run with. */
  provided?: ToolchainRequest[];
  /** Those that a role's shell gets, and any suite without its own. */
  services: Service[];
  /** Set for every command. */
  env: Record<string, string>;
  /** Runs in every state, after the dependencies are in place. */
  link: SetupStep[];
  /** By their checks' `job`, what the separate jobs have in place of `projects` and `link`. */
  separate?: Record<string, Pick<Environment, 'projects' | 'link'>>;
  checks: Check[];
  /** Detected suites, and what they need, that run only if the workflows' suites turn out not to cover them. */
  spare: Check[];
  leftOut: Omission[];
  /** Whether the checks are those of the configuration. */
  configured: boolean;
}

/** What an environment rests on besides a tree's manifests and the configuration. */
export interface FurtherSources {
  workflows?: Workflows;
  use?: WorkflowUse;
  /** The paths of a change, which decide the jobs that it starts. */
  changed?: string[] | undefined;
  proposal?: Proposal | undefined;
  /** For a change's tree, the base's environment. Its checks have no use for any other project. */
  base?: Environment;
}

/**
 * Works out how to set up and check a tree. A key of the configuration replaces what would be found for it. Then come the
 * workflows, and then the manifests.
 */
export function detectEnvironment(tree: Tree, config: RepositoryConfig, sources: FurtherSources = {}): Environment {
  const { workflows = { jobs: [], leftOut: [] }, changed, proposal = {}, base } = sources;
  const configured = config.checks !== undefined;
  const setup = config.setup ?? proposal.setup;
  const env = { ...proposal.env, ...config.env };
  const expand = memoized(scriptExpander(tree));
  // Configured checks have no use for what the workflows' linters need.
  const use = configured && (sources.use ?? 'all') === 'all' ? 'suites' : (sources.use ?? 'all');
  const readInstall = (plan: JobPlan) => readJobInstall(tree, config, plan);
  const ci = chooseJobs(workflows, expand, { use, changed, reserved: Object.keys(env), readInstall });
  const declared = toCheckSteps(config.checks ?? proposal.checks ?? [], expand, true);

  /** The projects that one install provides, for some jobs and further steps. `known` are the base's. */
  function findInstall(jobs: JobPlan[], further: Step[], known: Project[] | undefined, isAlone = false) {
    const { steps: ofJobs, downloads } = listSteps(jobs);
    const steps = [...(setup === undefined ? ofJobs : []), ...further];
    const found = findProjects(tree, { setup: setup || undefined, steps, isAlone });
    const projects = known
      ? found.projects.filter(({ name }) => known.some((one) => one.name === name))
      : configured
        ? found.projects.filter(({ isFallback }) => !isFallback)
        : chooseProjects(found.projects, steps);
    const isDone = ({ role, step }: JobCommand) =>
      setup === undefined ? found.covered.some((one) => commandKey(one) === commandKey(step)) : role === 'install';
    const serving = (checks: Check[]) => {
      const isUsed = ({ isCompanion, name, kind }: Project) =>
        !isCompanion ||
        known ||
        checks.some((check) => check.project === name || kindsIn(check.command).includes(kind));
      return withSetup(projects.filter(isUsed), setup, downloads);
    };
    return { projects, isDone, serving, leftOut: found.leftOut };
  }

  const shared = findInstall(ci.installing, declared, base?.projects);
  const { projects } = shared;
  const taken = configured ? [] : ci.jobs;
  const separate = new Map(
    taken
      .filter((plan) => plan.separate)
      .map((plan) => [plan.key, findInstall([plan], [], base?.separate?.[plan.key]?.projects, true)]),
  );
  const installFor = (job = '') => separate.get(job) ?? shared;
  const { forJob, withProjectVersions, ...surroundings } = findSurroundings(tree, config, proposal, ci, projects);
  const jobs = taken.map((plan) => afterInstalls(withSettings(plan, forJob(plan)), installFor(plan.key).isDone));
  const fromWorkflows = mergeChecks(jobs, forJob);
  const { added, spare } = besideWorkflows(configured ? [] : detectChecks(projects, expand), fromWorkflows, projects);
  const hasWorkflows = workflows.jobs.length + workflows.leftOut.length > 0;
  const earlier = [...fromWorkflows, ...added];
  const enter = (check: Check) => ({
    ...withProjectVersions(check),
    prelude: [...enterProjects(installFor(check.job).projects, check.cwd), ...check.prelude],
  });
  // Where detected suites stand in for all the jobs, a change to the variables that they take from them is a change to them.
  const standsIn = ({ kind }: Check) => sources.use === 'surroundings' && !configured && kind === 'test';
  const outsideJobs = (check: Check) =>
    enter({
      ...check,
      prelude: [...surroundings.prelude, ...check.prelude],
      ...(standsIn(check) && { setting: digest(surroundings.prelude) }),
    });
  const ofJob = (key: string) => fromWorkflows.filter(({ job }) => job === key);
  return {
    ...shared.serving([...earlier.filter((check) => !check.separate), ...declared]),
    separate: Object.fromEntries([...separate].map(([key, { serving }]) => [key, serving(ofJob(key))])),
    toolchains: surroundings.toolchains,
    services: base?.services ?? surroundings.services,
    env,
    checks: [
      ...fromWorkflows.map(enter),
      ...[...markOutsideCi(added, fromWorkflows, hasWorkflows), ...uniquelyNamed(declared, [...earlier, ...spare])].map(
        outsideJobs,
      ),
    ],
    spare: spare.map(outsideJobs),
    leftOut: [
      ...(configured ? [] : ci.leftOut),
      ...surroundings.leftOut,
      ...shared.leftOut.map((reason) => ({ name: '', reason, isCheck: !configured })),
    ],
    configured,
  };
}

/** The legs of a matrix call the same scripts again and again. */
function memoized<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}

/** A job without the installs whose work set-up does. */
function afterInstalls(plan: JobPlan, isDone: (command: JobCommand) => boolean): JobPlan {
  const commands = plan.commands
    .filter((one) => !isDone(one))
    .map((one) => ({ ...one, check: { ...one.check, command: withoutInstalls(one.check.command) } }));
  return { ...plan, commands };
}

function withSetup(
  projects: Project[],
  setup: RepositoryConfig['setup'],
  downloads: SetupStep[],
): Pick<Environment, 'projects' | 'link'> {
  if (setup === undefined || projects.some(({ runsSetup }) => runsSetup)) {
    return { projects, link: [...projects.flatMap(({ link }) => link), ...(setup === undefined ? downloads : [])] };
  }
  const bare = projects.map((one) => ({ ...one, link: [] }));
  if (setup === false) return { projects: bare.map((one) => ({ ...one, install: undefined, offline: {} })), link: [] };
  return {
    projects: bare.map((one) => ({ ...one, install: one.bootstrap })),
    link: [{ ...strictly({ command: setup, cwd: '', prelude: [] }), network: true }],
  };
}
