import type { CheckConfig, RepositoryConfig } from '../config/repository.ts';
import { matcher } from '../ecosystems/index.ts';
import { enterProjects, findProjects } from '../ecosystems/projects.ts';
import type { Project, SetupStep, Step } from '../ecosystems/shared/project.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import { classifySteps, kindByName } from './check-kinds.ts';
import { toArgv } from './commands.ts';
import { scriptExpander } from './expand.ts';
import type { Check, LeftOut, Service, ToolchainRequest } from './parts.ts';

const DEFAULT_TIMEOUT_SECONDS = 20 * 60;

const hasSubcommand = matcher(({ commands }) => commands?.withSubcommand, /^(sh|bash)$/);

export type { Check };

type Declared = CheckConfig & Pick<Check, 'optional'>;

/** How to set up and check one tree. It is plain data, worked out without running anything. */
export interface Environment {
  /** With `install` as the configuration has it. */
  projects: Project[];
  /** For each name, the request of the source that comes first. */
  toolchains: ToolchainRequest[];
  /** Those of all checks, which a role's shell gets too. */
  services: Service[];
  /** Set for every command. */
  env: Record<string, string>;
  /** Runs in every state, after the dependencies are in place. */
  link: SetupStep[];
  checks: Check[];
  leftOut: LeftOut[];
  /** Whether the checks are the repository's own choice. */
  configured: boolean;
}

/**
 * Works out how to set up and check a tree. For a change, `base` says which projects count: its checks have no use for
 * any other.
 */
export function detectEnvironment(tree: Tree, config: RepositoryConfig, base?: Environment): Environment {
  const { found, fallbacks } = detectProjects(tree, config);
  const detected = base
    ? [...found, ...fallbacks].filter(({ name }) => base.projects.some((known) => known.name === name))
    : chooseProjects(found, fallbacks, config);
  const declared = config.checks ?? detectedChecks(detected);
  const checks = uniquelyNamed(toCheckSteps(declared, scriptExpander(tree), config.checks !== undefined)).map(
    (check) => ({ ...check, prelude: [...enterProjects(detected, check.cwd), ...check.prelude] }),
  );
  const environment = {
    toolchains: [],
    services: config.services,
    env: config.env,
    checks,
    leftOut: [],
    configured: config.checks !== undefined,
  };
  if (config.setup === undefined || found.some(({ runsSetup }) => runsSetup)) {
    return { ...environment, projects: detected, link: detected.flatMap(({ link }) => link) };
  }
  if (config.setup === false) {
    const bare = detected.map((one) => ({ ...one, install: undefined, offline: {} }));
    return { ...environment, projects: bare, link: [] };
  }
  return {
    ...environment,
    projects: detected.map((one) => ({ ...one, install: one.bootstrap })),
    link: [{ ...strictly({ command: config.setup, cwd: '', prelude: [] }), network: true }],
  };
}

function detectProjects(tree: Tree, { setup }: RepositoryConfig): { found: Project[]; fallbacks: Project[] } {
  const { projects } = findProjects(tree, { setup: setup || undefined });
  return { found: projects.filter((one) => !one.isFallback), fallbacks: projects.filter((one) => one.isFallback) };
}

function chooseProjects(found: Project[], fallbacks: Project[], config: RepositoryConfig): Project[] {
  if (config.checks) return found;
  // A manifest beside the main one often serves only the docs or git hooks.
  const tested = found.filter(({ checks }) => checks.some(({ kind }) => kind === 'test'));
  return tested.length > 0 ? tested : [...found, ...fallbacks];
}

function detectedChecks(projects: Project[]): Declared[] {
  return projects.flatMap(({ name: project, checks }) =>
    checks.map((check) => ({
      ...check,
      name: projects.length > 1 ? `${project} ${check.name}` : check.name,
      required: false,
    })),
  );
}

function toCheckSteps(declared: Declared[], expand: (script: string) => Step[], configured: boolean): Check[] {
  const key = ({ cwd, command }: Step) => `${cwd}\0${command}`;
  const expanded = declared.map((check) => ({ ...check, all: expand(check.run) }));
  const builds = expanded.filter(({ kind, name }) => (kind ?? kindByName(name)) === 'build');
  const built = new Set(builds.flatMap(({ all }) => all.map(key)));
  const groups = expanded.map((group) => {
    const { name, all, kind, timeout, required, report, optional } = group;
    const steps = builds.includes(group) ? all : all.filter((step) => !(step.prerequisite && built.has(key(step))));
    const kinds = classifySteps(name, kind, steps);
    // The maintainer's word that a check tests something beats a guess from its programs.
    const isSuite = configured && (kind ?? kindByName(name)) === 'test';
    if (isSuite && !kinds.includes('test')) kinds[kinds.length - 1] = 'test';
    const checks = steps.map((step, index) => ({
      ...(configured && !step.origin ? strictly(step) : step),
      name: steps.length === 1 ? name : `${name}: ${stepLabel(step)}`,
      kind: kinds[index] ?? 'other',
      timeoutMs: (timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
      required,
      ...(optional && { optional }),
      ...(report && index === kinds.lastIndexOf('test') && { report }),
    }));
    return { kind, checks, isBuild: kind === 'build' || kinds.every((one) => one === 'build') };
  });
  // A test script often runs the build or the linter itself.
  const inTests = new Set(
    groups.flatMap(({ kind, checks }) => (kind === 'test' && !configured ? checks.map(key) : [])),
  );
  return [...groups.filter(({ isBuild }) => isBuild), ...groups.filter(({ isBuild }) => !isBuild)].flatMap(
    ({ kind, checks }) => checks.filter((check) => kind === 'test' || !inTests.has(key(check))),
  );
}

/** As in a workflow's step, a failure on an earlier line or earlier in a pipe is the whole command's. */
function strictly(step: Step): Step {
  return /[\n;|]/.test(step.command) ? { ...step, prelude: [...step.prelude, 'set -eo pipefail'] } : step;
}

function stepLabel({ cwd, command }: Step): string {
  const [program = '', next] = toArgv(command);
  return [cwd, program, hasSubcommand(program) && next].filter(Boolean).join(' ');
}

function uniquelyNamed(checks: Check[]): Check[] {
  const taken = new Set<string>();
  return checks.map((check) => {
    let name = check.name;
    for (let count = 2; taken.has(name); count++) name = `${check.name} #${count}`;
    taken.add(name);
    return { ...check, name };
  });
}
