import { matcher } from '../../ecosystems/index.ts';
import { isSample } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { readRequirements } from '../../policy/manifests.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { changedLine } from '../../text/lines.ts';

const KIND = 'runner-replaced';

const shadowsRunner = matcher(({ tampering }) => tampering?.shadowsRunner);
const isInstalled = matcher(({ files }) => files?.installed);
const isRunnerPackage = matcher(({ tampering }) => tampering?.runnerPackages);

/** Files and dependency sources that put the change's own code where a runner or an installed package was. */
export function findReplacedRunners(files: ChangedFile[]): Flag[] {
  const present = files.filter(({ path, status }) => status !== 'deleted' && !isSample(path));
  const { installed = [], own = [] } = Object.groupBy(present, ({ path }) => (isInstalled(path) ? 'installed' : 'own'));
  const message = 'The change commits files among the installed packages, which the checks then run.';
  return [...installed.slice(0, 1).map(({ path }) => ({ kind: KIND, message, path })), ...own.flatMap(replacementsIn)];
}

function replacementsIn(file: ChangedFile): Flag[] {
  const { path, status, type } = file;
  const flag = (message: string, near = '') => ({ kind: KIND, message, path, line: changedLine(file, near) });
  if (status !== 'modified' && type !== 'binary' && shadowsRunner(path))
    return [flag('This file would be loaded in place of the test runner, or before it.')];
  const known = foreignRunners(path, file.before);
  return [...foreignRunners(path, file.after)]
    .filter((name) => !known.has(name))
    .map((name) => flag(`${name} no longer comes from its own package.`, name));
}

function foreignRunners(path: string, manifest: string): Set<string> {
  const isForeign = (spec: string) => /^(npm|file|link|git\S*|https?):|^[@.]|\//.test(spec);
  return new Set(
    readRequirements(path, manifest).flatMap(([name, spec]) => (isRunnerPackage(name) && isForeign(spec) ? name : [])),
  );
}
