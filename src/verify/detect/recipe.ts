import type { CheckConfig, RepositoryConfig } from '../../config/repository.ts';
import { detectCargo } from './cargo.ts';
import { expand } from './chain.ts';
import type { CheckKind, Detector, Project, SetupStep, Step } from './ecosystem.ts';
import { detectGo } from './go.ts';
import { detectGradle } from './gradle.ts';
import { classifySteps, kindByName, toArgv } from './kind.ts';
import { detectMake } from './make.ts';
import { detectMaven } from './maven.ts';
import { detectNode, isPlainInstall } from './node.ts';
import { Packages } from './node-packages.ts';
import type { Tree } from './project.ts';
import { detectPython } from './python.ts';

const DEFAULT_TIMEOUT_SECONDS = 20 * 60;

export interface Check extends Step {
  /** Unique among a recipe's checks. */
  name: string;
  kind: CheckKind;
  timeoutMs: number;
  required: boolean;
  report?: string;
  optional?: boolean;
}

type Declared = CheckConfig & Pick<Check, 'optional'>;

/** How to set up and check one tree. */
export interface Environment {
  /** With `install` as the configuration has it. */
  ecosystems: Project[];
  /** Runs in every state, after the dependencies are in place. */
  link: SetupStep[];
  checks: Check[];
  /** Whether the checks are the repository's own choice. */
  configured: boolean;
}

/** For a change, `base` says which ecosystems count: its checks have no use for any other. */
export function detectEnvironment(project: Tree, config: RepositoryConfig, base?: Environment): Environment {
  const packages = Packages.of(project);
  const plainInstall = packages && config.setup && isPlainInstall(config.setup) ? config.setup : undefined;
  const detected = detect(project, config, plainInstall, base);
  const declared = config.checks ?? detectedChecks(detected);
  const checks = uniquelyNamed(toCheckSteps(declared, packages, config.checks !== undefined));
  const environment = { checks, configured: config.checks !== undefined };
  if (config.setup === undefined || plainInstall) {
    return { ...environment, ecosystems: detected, link: detected.flatMap(({ link }) => link) };
  }
  if (config.setup === false) {
    const bare = detected.map((one) => ({ ...one, install: undefined, offline: {} }));
    return { ...environment, ecosystems: bare, link: [] };
  }
  return {
    ...environment,
    ecosystems: detected.map((one) => ({ ...one, install: one.bootstrap })),
    link: [{ ...strictly({ command: config.setup, cwd: '', prelude: [] }), network: true }],
  };
}

function detect(project: Tree, config: RepositoryConfig, plainInstall?: string, base?: Environment): Project[] {
  const detectors: Detector[] = [
    (tree) => detectNode(tree, plainInstall),
    detectPython,
    detectGo,
    detectCargo,
    (tree) => detectMaven(tree) ?? detectGradle(tree),
  ];
  const found = detectors.flatMap((detector) => detector(project) ?? []);
  if (base) return found.filter(({ name }) => base.ecosystems.some((known) => known.name === name));
  if (config.checks) return found;
  // A manifest beside the main one often serves only the docs or git hooks.
  const tested = found.filter(({ checks }) => checks.some(({ kind }) => kind === 'test'));
  return tested.length > 0 ? tested : [...found, ...[detectMake(project)].flatMap((make) => make ?? [])];
}

function detectedChecks(ecosystems: Project[]): Declared[] {
  return ecosystems.flatMap(({ name: ecosystem, checks }) =>
    checks.map((check) => ({
      ...check,
      name: ecosystems.length > 1 ? `${ecosystem} ${check.name}` : check.name,
      required: false,
    })),
  );
}

function toCheckSteps(declared: Declared[], packages: Packages | undefined, configured: boolean): Check[] {
  const key = ({ cwd, command }: Step) => `${cwd}\0${command}`;
  const expanded = declared.map((check) => ({ ...check, all: expand(check.run, packages) }));
  const builds = expanded.filter(({ kind, name }) => (kind ?? kindByName(name)) === 'build');
  const built = new Set(builds.flatMap(({ all }) => all.map(key)));
  const groups = expanded.map((group) => {
    const { name, all, kind, timeout, required, report, optional } = group;
    const links = builds.includes(group) ? all : all.filter((link) => !(link.prerequisite && built.has(key(link))));
    const kinds = classifySteps(name, kind, links);
    // The maintainer's word that a check tests something beats a guess from its programs.
    const isSuite = configured && (kind ?? kindByName(name)) === 'test';
    if (isSuite && !kinds.includes('test')) kinds[kinds.length - 1] = 'test';
    const checks = links.map((link, index) => ({
      ...(configured && !link.origin ? strictly(link) : link),
      name: links.length === 1 ? name : `${name}: ${stepLabel(link)}`,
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
function strictly(link: Step): Step {
  return /[\n;|]/.test(link.command) ? { ...link, prelude: [...link.prelude, 'set -eo pipefail'] } : link;
}

function stepLabel({ cwd, command }: Step): string {
  const [program = '', next] = toArgv(command);
  const saysLittle = /^(node|sh|bash|go|cargo|make)$/.test(program);
  return [cwd, program, saysLittle && next].filter(Boolean).join(' ');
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
