import { stringify } from 'yaml';
import { repositoryConfig } from '../config/repository.ts';
import { TOOLCHAIN_NAMES, VERSION_SYNTAX } from '../config/toolchains.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import { quote } from '../text/quote.ts';
import { detectEnvironment, type Environment } from './environment.ts';
import { exportVariables } from './job-context.ts';
import type { Check } from './parts.ts';
import { toolchainRequests } from './requests.ts';
import type { Workflows } from './sources/workflows/jobs.ts';
import { mergeRequests } from './toolchains/needs.ts';

const HEADER = `# What Patchproof found in this repository. A key here replaces what it would find.
# Delete a key to follow the workflows and manifests again. The install is still found, and cached.
`;
const NOT_THE_SAME = `# These checks cannot be written here exactly as the workflows run them, so they are still read from there.
`;

/**
 * The text of a configuration file that gives the same environment. A key that would give another one is left out, or
 * written as a comment, since it would replace what is found.
 */
export function asConfiguration(tree: Tree, workflows: Workflows, environment: Environment): string {
  const settings = { toolchains: agreedVersions(environment), services: agreedServices(environment) };
  const checks = writtenChecks(workflows, environment);
  const candidate = repositoryConfig.safeParse({ ...settings, checks }).data;
  const isSame =
    candidate &&
    environment.checks.every(standsAlone) &&
    effect(detectEnvironment(tree, candidate, { workflows })) === effect(environment);
  const toYaml = (keys: Record<string, object>) =>
    Object.entries(keys)
      .map(([key, value]) =>
        Object.keys(value).length > 0 ? `\n${stringify({ [key]: value }, { lineWidth: 0 })}` : '',
      )
      .join('');
  const listed = toYaml({ checks });
  return (
    HEADER +
    toYaml(settings) +
    (isSame || !listed ? listed : `\n${NOT_THE_SAME}${listed.slice(1).replace(/^(?=.)/gm, '# ')}`)
  );
}

/** The version of each toolchain, unless jobs ask for different ones. */
function agreedVersions(environment: Environment): Record<string, string> {
  const requests = toolchainRequests(environment);
  const ofJobs = environment.checks.flatMap((check) => check.toolchains ?? []);
  const ofServices = environment.services.flatMap((service) => service.toolchains ?? []);
  return Object.fromEntries(
    TOOLCHAIN_NAMES.flatMap((name) => {
      const isNamed = (request: { name: string }) => request.name === name;
      const version = requests.find((request) => isNamed(request) && request.version)?.version;
      const isNeeded =
        requests.some((request) => isNamed(request) && !request.versionOnly) && !ofServices.some(isNamed);
      const isAgreed = ofJobs.filter(isNamed).every((request) => (request.version ?? version) === version);
      return version && isNeeded && isAgreed && VERSION_SYNTAX.test(version) ? [[name, version]] : [];
    }),
  );
}

/** The services, unless jobs have different ones. */
function agreedServices({ services, checks }: Environment): object[] {
  const written = services.flatMap((service) => service.written ?? []);
  const own = checks.flatMap((check) => (check.services?.length ? [check.services.map((one) => one.written)] : []));
  return own.every((one) => JSON.stringify(one) === JSON.stringify(written)) ? written : [];
}

/** Each check as its workflow or manifest writes it, so that a package script is still followed when it changes. */
function writtenChecks({ jobs }: Workflows, { checks, projects }: Environment) {
  const steps = jobs.flatMap((job) => job.steps);
  const written = checks.map((check) => {
    const { name, from, env = {}, kind, report } = check;
    const step = check.job ? steps.find(({ file, line }) => file === from?.path && line === from.line) : undefined;
    const found = projects
      .find((project) => project.name === check.project)
      ?.checks.find((one) => `${name}:`.includes(`${one.name}:`));
    const entering = [...(step?.cwd ? [`cd ${quote(step.cwd)}`] : []), ...exportVariables(env)];
    const run = step
      ? [...entering, step.script.trim()].join(step.script.trim().includes('\n') ? '\n' : ' && ')
      : (found?.run ?? check.command);
    return { name: step?.name ?? name.replace(/: .*/, ''), run, kind, report };
  });
  const names = new Set<string>();
  return [...Map.groupBy(written, ({ run }) => run)].map(([run, parts], index) => {
    const [{ name = '', kind = undefined, report = undefined } = {}] = parts;
    const unique = names.has(name) ? `${name} ${index + 1}` : name;
    names.add(unique);
    return { name: unique, run, kind: parts.length === 1 ? kind : undefined, report };
  });
}

/** Whether a check does the same outside its workflow's job. */
function standsAlone({ advisory, keepsEdits, optional, separate, prelude, command }: Check): boolean {
  const usesJob = /\b(GITHUB|RUNNER)_[A-Z]|\bsudo\b|load_variables|<\/dev\/null &/.test(
    [...prelude, command].join('\n'),
  );
  return !advisory && !keepsEdits && !optional && !separate && !usesJob;
}

/** Equal for two environments that install and run the same, with the same versions. */
function effect(environment: Environment): string {
  const { projects, checks } = environment;
  const requests = toolchainRequests(environment);
  const versions = ({ toolchains = [] }: Check) =>
    mergeRequests([...toolchains, ...requests]).flatMap(({ toolchain, constraints: [first] }) =>
      first ? `${toolchain.name} ${first.written}` : [],
    );
  const runs = checks.map((check) => [check.cwd, check.command, check.kind, ...versions(check)].join('\0'));
  return JSON.stringify([projects.map(({ install }) => install?.command), runs.sort()]);
}
