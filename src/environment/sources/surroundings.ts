import type { RepositoryConfig } from '../../config/repository.ts';
import { isInside } from '../../ecosystems/shared/folders.ts';
import type { Project } from '../../ecosystems/shared/project.ts';
import type { Toolchain } from '../../ecosystems/shared/toolchains.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import { exportVariables, ON_GITHUB } from '../job-context.ts';
import type { Check, Omission, Proposal, Service, ToolchainRequest } from '../parts.ts';
import { projectVersions } from '../project-versions.ts';
import { fallbackServices } from '../services/fallback.ts';
import { resolveServices } from '../services/resolve.ts';
import { findToolchain } from '../toolchains/catalog.ts';
import type { WorkflowPart } from './from-workflows.ts';
import { jobToolchains } from './steps/job-installs.ts';
import { hasSuite } from './steps/merge-jobs.ts';
import type { JobCommand, JobPlan } from './steps/plan-job.ts';
import { readVersionFiles } from './version-files.ts';
import type { WorkflowService } from './workflows/jobs.ts';

/** What the checks run in. */
interface Surroundings {
  toolchains: ToolchainRequest[];
  services: Service[];
  /** Gives a check outside any job the variables of the workflows' main suite, which lead to its services. */
  prelude: string[];
  leftOut: Omission[];
  forJob(plan: JobPlan): Pick<Check, 'services' | 'toolchains'>;
  withProjectVersions(check: Check): Check;
}

/** Merges the toolchains, services and variables of all sources, in their order of precedence. */
export function findSurroundings(
  tree: Tree,
  config: RepositoryConfig,
  proposal: Proposal,
  { surroundings, jobs, use }: WorkflowPart,
  projects: Project[],
): Surroundings {
  const suite = surroundings[0]?.commands.find(({ check }) => check.kind === 'test')?.check;
  const given = config.services.length > 0 ? config.services : undefined;
  const resolve = (found: WorkflowService[]) => resolveServices(given ?? [...(proposal.services ?? []), ...found]);
  const folders = projects.map(({ dir }) => dir);
  const ofJobs = surroundings.flatMap(({ job }) => job.services);
  // A suite that its workflow runs with no service needs none, whatever a Compose file has for development.
  const { services, unavailable } = resolve(
    ofJobs.length > 0 || suite || use === 'none' ? ofJobs : fallbackServices(tree, folders),
  );
  const lacking =
    ofJobs.length > 0 ? surroundings.flatMap(({ job }) => resolve(job.services).unavailable) : unavailable;

  const named = [config.toolchains, proposal.toolchains].flatMap((table) =>
    Object.entries(table ?? {}).map(([name, version]) => ({ name, version })),
  );
  const isOpen = ({ name }: ToolchainRequest) => !named.some((one) => findToolchain(one.name) === findToolchain(name));
  // A job whose own checks run asks for its toolchains through them, and so only while a change can affect it.
  const inherited = surroundings
    .filter((plan) => (hasSuite(plan) && !plan.separate) || plan.job.setupOnly)
    .flatMap((plan) => {
      const versionOnly = jobs.includes(plan) && config.checks === undefined;
      return jobToolchains(tree, plan)
        .filter((request) => !request.problem || isOpen(request))
        .map((request) => ({ ...request, ...(versionOnly && { versionOnly }) }));
    });
  const toolchains = [...named, ...inherited, ...readVersionFiles(tree, [...folders, ''], surroundings.some(hasSuite))];
  const isDecided = (toolchain: Toolchain, { dir }: Project) => {
    const isNear = ({ check: { kind, cwd } }: JobCommand) =>
      kind === 'test' && (isInside(cwd, dir) || isInside(dir, cwd));
    const testing = surroundings.filter(({ job, commands }) => job.setupOnly || commands.some(isNear));
    return [...named, ...testing.flatMap((plan) => jobToolchains(tree, plan))].some(
      ({ name, version }) => version && findToolchain(name) === toolchain,
    );
  };
  return {
    toolchains,
    withProjectVersions: projectVersions(tree, projects, toolchains, isDecided),
    services,
    prelude: [...(suite && ofJobs.length > 0 ? [`export ${ON_GITHUB}`] : []), ...exportVariables(suite?.env ?? {})],
    leftOut: lacking.map(({ name, reason }) => ({
      name: '',
      service: name,
      reason: `The service ${name} ${reason}.`,
      isCheck: true,
    })),
    forJob: (plan) => ({
      services: resolve(plan.job.services).services,
      toolchains: jobToolchains(tree, plan).filter(isOpen),
    }),
  };
}
