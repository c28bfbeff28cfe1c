import { stringify } from 'yaml';
import { repositoryConfig } from '../../src/config/repository.ts';
import { digest, Tree } from '../../src/ecosystems/shared/tree.ts';
import { detectEnvironment } from '../../src/environment/environment.ts';
import { describeLeftOut } from '../../src/environment/left-out.ts';
import { readWorkflows } from '../../src/environment/sources/workflows/read.ts';

export const CI = '.github/workflows/ci.yml';

/** A workflow's text. A job is its steps or an object that has them, and a step is its script or an object. */
export function workflow(jobs, on = 'pull_request') {
  const toJob = (job) => {
    const { steps, ...rest } = Array.isArray(job) ? { steps: job } : job;
    return {
      'runs-on': 'ubuntu-latest',
      ...rest,
      steps: steps.map((run) => (typeof run === 'string' ? { run } : run)),
    };
  };
  return stringify(
    { on, jobs: Object.fromEntries(Object.entries(jobs).map(([id, job]) => [id, toJob(job)])) },
    { aliasDuplicateObjects: false },
  );
}

export const listChecks = (checks) => checks.map(({ kind, cwd, command }) => `${kind}: ${cwd && `${cwd}: `}${command}`);

/** The environment of some files, with its checks a line each and what the evidence would say is left out. */
export async function found(files, config = {}, sources = {}) {
  const texts = new Map(
    Object.entries(files).map(([path, value]) => [path, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
  const tree = new Tree(
    [...texts].map(([path, text]) => ({ path, mode: '100644', oid: digest(text) })),
    texts,
  );
  const environment = detectEnvironment(tree, repositoryConfig.parse(config), {
    workflows: await readWorkflows(tree),
    ...sources,
  });
  return { environment, listed: listChecks(environment.checks), said: describeLeftOut(environment.leftOut) };
}
