import type { CheckConfig } from '../../config/repository.ts';
import { matcher } from '../../ecosystems/index.ts';
import type { Step } from '../../ecosystems/shared/project.ts';
import { classifySteps, kindByName } from '../check-kinds.ts';
import { toArgv } from '../commands.ts';
import type { Check } from '../parts.ts';

export const DEFAULT_TIMEOUT_MS = 20 * 60_000;

const hasSubcommand = matcher(({ commands }) => commands?.withSubcommand, /^(sh|bash)$/);

type Declared = CheckConfig & Pick<Check, 'optional' | 'from' | 'project'>;

/** Equal for two steps that run the same command in the same folder. */
export const commandKey = ({ cwd, command }: Step): string => `${cwd}\0${command}`;

/** The steps of checks that are given as scripts, builds first. `configured` is whether a person or the installer wrote them. */
export function toCheckSteps(declared: Declared[], expand: (script: string) => Step[], configured: boolean): Check[] {
  const expanded = declared.map((check) => ({ ...check, all: expand(check.run) }));
  const builds = expanded.filter(({ kind, name }) => (kind ?? kindByName(name)) === 'build');
  const built = new Set(builds.flatMap(({ all }) => all.map(commandKey)));
  const groups = expanded.map((group) => {
    const { name, all, kind, timeout, required, report, optional, from, project } = group;
    const steps = builds.includes(group)
      ? all
      : all.filter((step) => !(step.prerequisite && built.has(commandKey(step))));
    const kinds = classifySteps(name, kind, steps);
    // The maintainer's word that a check tests something beats a guess from its programs.
    const isSuite = configured && (kind ?? kindByName(name)) === 'test';
    if (isSuite && !kinds.includes('test')) kinds[kinds.length - 1] = 'test';
    const checks = steps.map((step, index) => ({
      ...(configured && !step.origin ? strictly(step) : step),
      name: steps.length === 1 ? name : `${name}: ${stepLabel(step)}`,
      kind: kinds[index] ?? 'other',
      timeoutMs: timeout ? timeout * 1000 : DEFAULT_TIMEOUT_MS,
      required,
      ...(optional && { optional }),
      ...(from && { from }),
      ...(project && { project }),
      ...(report && index === kinds.lastIndexOf('test') && { report }),
    }));
    return { kind, checks, isBuild: kind === 'build' || kinds.every((one) => one === 'build') };
  });
  // A test script often runs the build or the linter itself.
  const inTests = new Set(
    groups.flatMap(({ kind, checks }) => (kind === 'test' && !configured ? checks.map(commandKey) : [])),
  );
  return [...groups.filter(({ isBuild }) => isBuild), ...groups.filter(({ isBuild }) => !isBuild)].flatMap(
    ({ kind, checks }) => checks.filter((check) => kind === 'test' || !inTests.has(commandKey(check))),
  );
}

/** As in a workflow's step, a failure on an earlier line or earlier in a pipe is the whole command's. */
export function strictly(step: Step): Step {
  return /[\n;|]/.test(step.command) ? { ...step, prelude: [...step.prelude, 'set -eo pipefail'] } : step;
}

/** What tells a step from the others of its check. */
export function stepLabel({ cwd, command }: Step): string {
  const [program = '', next] = toArgv(command);
  return [cwd, program, hasSubcommand(program) && next].filter(Boolean).join(' ');
}

/** The checks, with names that neither they nor `others` repeat. */
export function uniquelyNamed(checks: Check[], others: Check[] = []): Check[] {
  const taken = new Set(others.map(({ name }) => name));
  return checks.map((check) => {
    let name = check.name;
    for (let count = 2; taken.has(name); count++) name = `${check.name} #${count}`;
    taken.add(name);
    return { ...check, name };
  });
}
