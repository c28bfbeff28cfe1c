import type { RepositoryConfig } from '../../config/repository.ts';
import type { Project } from '../../ecosystems/shared/project.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import { exportVariables } from '../job-context.ts';
import type { Check, Omission, Proposal, Service, ToolchainRequest } from '../parts.ts';
import { fallbackServices, resolveServices } from '../services/resolve.ts';
import type { WorkflowPart } from './from-workflows.ts';
import type { JobPlan } from './steps/plan-job.ts';
import type { WorkflowService } from './workflows/jobs.ts';

/** What the checks run in. */
interface Surroundings {
  toolchains: ToolchainRequest[];
  services: Service[];
  /** Gives a check outside any job the variables of the workflows' main suite, which lead to its services. */
  prelude: string[];
  leftOut: Omission[];
  forJob(plan: JobPlan): Pick<Check, 'services' | 'toolchains'>;
}

/** Merges the toolchains, services and variables of all sources, in their order of precedence. */
export function findSurroundings(
  tree: Tree,
  config: RepositoryConfig,
  proposal: Proposal,
  { surroundings, use }: WorkflowPart,
  projects: Project[],
): Surroundings {
  const suite = surroundings[0]?.commands.find(({ check }) => check.kind === 'test')?.check;
  const given = config.services.length > 0 ? config.services : undefined;
  const proposed = given ? [] : (proposal.services ?? []);
  const resolve = (found: WorkflowService[]) => resolveServices(given ?? [...proposed, ...found]);
  // A suite that its workflow runs with no service needs none, whatever a Compose file has for development.
  const { services, unavailable } = resolve(
    surroundings.some(({ job }) => job.services.length > 0) || suite || use === 'none'
      ? surroundings.flatMap(({ job }) => job.services)
      : fallbackServices(tree),
  );
  const lacking =
    surroundings.length > 0 ? surroundings.flatMap(({ job }) => resolve(job.services).unavailable) : unavailable;
  return {
    toolchains: [],
    services,
    prelude: exportVariables(suite?.env ?? {}),
    leftOut: lacking.map(({ name, reason }) => ({ name: '', reason: `The service ${name} ${reason}.`, isCheck: true })),
    forJob: ({ job }) => ({ services: resolve(job.services).services }),
  };
}
