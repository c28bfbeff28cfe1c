import type { Tree } from '../../../ecosystems/shared/tree.ts';
import type { LeftOut, Workflows } from './jobs.ts';
import { withoutVersionTwins } from './legs.ts';
import { Allowance, MAX_WORKFLOWS, UnreadableFile } from './limits.ts';
import { MAIN_BRANCHES, pullRequestEvents, takesBranch, type WorkflowEvent } from './triggers.ts';
import { JobReader } from './workflow.ts';
import { type WorkflowFiles, workflowFiles } from './workflow-files.ts';

const SETUP_WORKFLOW = /\/copilot-setup-steps\.ya?ml$/;

/** Reads the workflows at these paths. */
export function readAll(tree: Tree, paths: string[], branch: string | undefined): Workflows {
  const files = workflowFiles(tree);
  const readFor = (base: string | undefined) => {
    const total = { characters: 0 };
    const each = paths
      .slice(0, MAX_WORKFLOWS)
      .map((path) => readOrRefuse(files, path, base, new Allowance(path, total)));
    return {
      jobs: withoutVersionTwins(each.flatMap(({ jobs }) => jobs)),
      leftOut: each.flatMap(({ leftOut }) => leftOut),
    };
  };
  // What goes into a branch that no workflow is written for, as in a stack of pull requests, is bound for another.
  const isExpected = (name: string) =>
    MAIN_BRANCHES.includes(name) || paths.slice(0, MAX_WORKFLOWS).some((path) => namesBranch(files, path, name));
  const forBranch = branch !== undefined && isExpected(branch) ? readFor(branch) : undefined;
  const found = forBranch?.jobs.some(({ setupOnly }) => !setupOnly) ? forBranch : readFor(undefined);
  const next = paths[MAX_WORKFLOWS];
  if (next)
    found.leftOut.push(
      refusal(new UnreadableFile(`and those after it are past the limit of ${MAX_WORKFLOWS} workflows`, next)),
    );
  return found;
}

function namesBranch(files: WorkflowFiles, path: string, branch: string): boolean {
  try {
    return Object.values(files.workflow(path).on).some((trigger) => trigger?.branches && takesBranch(trigger, branch));
  } catch (error) {
    if (error instanceof UnreadableFile) return false;
    throw error;
  }
}

function refusal({ file, line, message }: UnreadableFile): LeftOut {
  return { name: file, cause: 'unreadable', reason: message, looksLikeCheck: true, pathFilters: [], file, line };
}

function readOrRefuse(files: WorkflowFiles, path: string, branch: string | undefined, allowance: Allowance): Workflows {
  try {
    return readWorkflow(files, path, branch, allowance);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return { jobs: [], leftOut: [refusal(error)] };
  }
}

/** A job that several events start is read for the first of them, and runs for the paths of any. */
function readWorkflow(files: WorkflowFiles, file: string, branch: string | undefined, allowance: Allowance): Workflows {
  allowance.countCharacters(20 * files.length(file));
  const setupOnly = SETUP_WORKFLOW.test(file);
  const events: WorkflowEvent[] = setupOnly
    ? [{ name: 'workflow_dispatch', pathFilters: [] }]
    : pullRequestEvents(file, files.workflow(file), branch);
  const runs = events.map((event) => {
    const reader = new JobReader(files, event.name, 'chosen');
    reader.start(file, branch, allowance);
    const ids = new Set([...reader.jobs.map(({ id }) => id), ...reader.leftOut.map(({ job }) => job)]);
    return { event, reader, ids };
  });
  const found: Workflows = { jobs: [], leftOut: [] };
  for (const run of runs) {
    const starting = (id: string | undefined) => runs.filter(({ ids }) => ids.has(id));
    const pathFilters = (id: string | undefined) => {
      // A merge queue takes no filters, and would undo those of the pull request.
      const lists = starting(id).flatMap(({ event }) => (event.name === 'merge_group' ? [] : [event.pathFilters]));
      return lists.some(({ length }) => length === 0) ? [] : lists.flat();
    };
    for (const job of run.reader.jobs.filter(({ id }) => starting(id)[0] === run)) {
      found.jobs.push({ ...job, workflow: file, setupOnly, pathFilters: pathFilters(job.id) });
    }
    for (const item of run.reader.leftOut.filter(({ job }) => starting(job)[0] === run)) {
      found.leftOut.push({
        ...item,
        looksLikeCheck: item.looksLikeCheck && !setupOnly,
        pathFilters: pathFilters(item.job),
      });
    }
  }
  const places = new Map(found.leftOut.map((item) => [`${item.file}:${item.line}`, item]));
  return { jobs: found.jobs, leftOut: [...places.values()] };
}
