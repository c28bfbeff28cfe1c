import { posix } from 'node:path';
import { syntaxFor } from '../../../../ecosystems/index.ts';
import { isInside } from '../../../../ecosystems/shared/folders.ts';
import type { Tree } from '../../../../ecosystems/shared/tree.ts';
import { fileRole, isSample } from '../../../../policy/file-roles.ts';
import type { Flag } from '../../../../policy/flag.ts';
import { namedRepositories } from '../conditions.ts';
import { isTriggered } from '../filters.ts';
import type { Destination } from '../jobs.ts';
import { MAX_WORKFLOWS } from '../limits.ts';
import { distinguishingValues } from '../matrix.ts';
import { forDisplay, isKnown, namesIn } from '../placeholders.ts';
import { WORKFLOW } from '../read.ts';
import { MAIN_BRANCHES, takesBranch, type WorkflowEvent } from '../triggers.ts';
import { workflowFiles } from '../workflow-files.ts';
import { type CheckArguments, readArguments } from './arguments.ts';
import { type CiCheck, type CiCommand, isArranging, isAsserting, listCiChecks } from './ci-checks.ts';
import { compareSummingJobs } from './summing-jobs.ts';
import { commandWriter } from './written-out.ts';

type Check = CiCheck & CheckArguments;

/** Says how the checks that succeed one of the base's fall short of it, or else gives those that do not. */
type Rule = (old: Check, successors: Check[]) => Check[] | string;

/** One file stands for all of its type in its folder. */
const MAX_SAMPLES = 500;
const MAX_LABEL_LENGTH = 60;

/** A rule that each successor meets or breaks on its own. */
const eachMust =
  (fault: (old: Check, next: Check) => string | false | undefined): Rule =>
  (old, successors) => {
    const kept = successors.filter((next) => !fault(old, next));
    return kept.length > 0 ? kept : (successors[0] && fault(old, successors[0])) || '';
  };

const mustFail = eachMust((old, { effect }) => {
  if (effect === 'ignored') return 'can fail without failing the workflow';
  return effect === 'conditional' && old.effect === 'fails' && 'runs only under a new condition';
});

const mustAskAsMuch = eachMust((old, next) => {
  const added = next.limits.find((limit) => !old.limits.includes(limit));
  if (added) return `checks less with ${added.slice(0, MAX_LABEL_LENGTH)}`;
  if (next.identity !== old.identity) return undefined;
  const lost = old.demands.find((demand) => !next.demands.includes(demand));
  const [lowered] = [...old.thresholds].find(([name, value]) => (next.thresholds.get(name) ?? value) < value) ?? [];
  return lost ? `checks less without ${lost}` : lowered && `has a weaker ${lowered}`;
});

const mustKeepTasks: Rule = (old, successors) => {
  const isKept = (task: string) =>
    successors.some(({ identity, tasks }) => identity !== old.identity || tasks.includes(task));
  const lost = old.tasks.find((task) => /test|lint|check|verify/i.test(task) && !isKept(task));
  return lost ? `runs without ${lost.slice(0, MAX_LABEL_LENGTH)}` : successors;
};

/** Whether a checkout's `ref` names some branch, tag or commit other than the pull request's. */
const isOtherCode = (ref: string): boolean =>
  isKnown(ref)
    ? !/^(HEAD|(refs\/)?(pull\/)?1\/(merge|head))?$/.test(ref)
    : namesIn(ref, 'unknown').some((name) => /\bbase(_ref|\.)|default_branch|\.before$/.test(name));

const missesChange = ({ checkouts }: CiCommand): boolean => checkouts.length > 0 && checkouts.every(isOtherCode);

const mustSeeChange = eachMust(
  (old, next) => missesChange(next) && !missesChange(old) && "runs on other code than the pull request's",
);

const command = ({ argv, cwd }: Pick<CiCommand, 'argv' | 'cwd'>) => JSON.stringify([argv, cwd]);

/**
 * A rule that a command which ran once for each value of a variable, as in the legs of a matrix, still runs for as many.
 * Versions, platforms and numbers of shards do not count.
 */
function mustKeepVariants(old: Check[], isFolder: (path: string) => boolean): Rule {
  const byCommand = Map.groupBy(old, command);
  const plain = (value = '') => forDisplay(value).replace(/[\d.]+/g, '');
  const values = (checks: Check[], name: string) => new Set(checks.map(({ env }) => plain(env[name])));
  return (check, successors) => {
    const isLeg = ({ file, line, effect }: Check) =>
      effect !== 'ignored' && (check.kind === 'test' || (file === check.file && line === check.line));
    const legs = byCommand.get(command(check))?.filter(isLeg) ?? [];
    const lost = distinguishingValues(check.env, () => false, isFolder).find(([name, value]) => {
      const [before, after] = [values(legs, name), values(successors, name)];
      const isArgument = successors.some(({ argv }) => argv.some((word) => word.includes(value)));
      before.delete('');
      return /[a-z]/i.test(value) && after.size < before.size && !after.has(plain(value)) && !isArgument;
    });
    return lost ? `does not run with ${lost.join('=').slice(0, MAX_LABEL_LENGTH)}` : successors;
  };
}

/** The pull requests that an event is for: a push covers none from a fork, and a merge queue none that is not merged. */
const reach = ({ name, trigger }: WorkflowEvent) =>
  name.startsWith('pull_request')
    ? trigger?.types?.includes('synchronize') === false
      ? 1
      : 3
    : name === 'push'
      ? 2
      : 0;

function mustBeTriggered(branch: string | undefined): Rule {
  return eachMust(({ event: before }, { event: after }) => {
    if (reach(after) < reach(before)) return 'does not run on every commit of a pull request';
    if (!before.trigger || !after.trigger || before.name === 'push') return undefined;
    const [took, takes] = [before.trigger, after.trigger].map(
      (trigger) => (name: string) => takesBranch(trigger, name),
    );
    const isLost =
      branch && took?.(branch)
        ? !takes?.(branch)
        : ![...MAIN_BRANCHES, ...(before.trigger.branches ?? [])].some((name) => takes?.(name));
    return isLost && 'does not run on pull requests into this branch';
  });
}

/** A rule that the successors, between them, reach each of the head's files that the old check did. */
function mustReachFiles(head: Tree): Rule {
  const code = head.paths.filter((path) => syntaxFor(path) && !isSample(path) && !/^(docs?\/|\.)/.test(path));
  const tests = code.filter((path) => fileRole(path) === 'test');
  const byPlace = new Map(code.map((path) => [posix.dirname(path) + posix.extname(path), path]));
  const samples = [...byPlace.values()].filter((_, index) => index % Math.ceil(byPlace.size / MAX_SAMPLES) === 0);
  const started = new Map<string, Set<string>>();
  const starts = ({ event: { pathFilters } }: Check) => {
    const key = JSON.stringify(pathFilters);
    const paths = started.get(key) ?? new Set(samples.filter((path) => isTriggered(pathFilters, [path])));
    started.set(key, paths);
    return paths;
  };
  const covers = ({ paths, cwd }: Check, path: string) =>
    (paths.length > 0 ? paths : [cwd]).some((one) => isInside(path, one));
  return (old, successors) => {
    const triggers = successors.map(starts);
    const unwatched = [...starts(old)].find(
      (path) => isInside(path, old.cwd) && !triggers.some((paths) => paths.has(path)),
    );
    if (unwatched) return `does not run for a change to ${unwatched}`;
    const scope = ({ paths, cwd }: Check) => JSON.stringify([paths, cwd]);
    if (successors.some((next) => scope(next) === scope(old))) return successors;
    const judged = (old.kind === 'test' ? tests : code).filter((path) => covers(old, path));
    const isReached = (path: string) => successors.some((next) => covers(next, path));
    // A runner of one language never reached the files of another.
    const types = new Set(judged.filter(isReached).map((path) => posix.extname(path)));
    const missed = judged.find((path) => (types.size === 0 || types.has(posix.extname(path))) && !isReached(path));
    return missed ? `does not reach ${missed}` : successors;
  };
}

/** Flags each check of the base's workflows that the head's would not run, or would let more through. */
export function compareWorkflows(base: Tree, head: Tree, { branch, repositories = [] }: Destination): Flag[] {
  const [baseFiles, headFiles] = [workflowFiles(base), workflowFiles(head)];
  const isPath = (path: string) =>
    path === '' || [baseFiles, headFiles].some((files) => files.has(path) || files.hasFolder(path));
  const texts = base.paths
    .filter((path) => WORKFLOW.test(path))
    .slice(0, MAX_WORKFLOWS)
    .map((path) => base.text(path));
  const destination = { branch, repositories: [...repositories, ...namedRepositories(texts)] };
  const [before, after] = [listCiChecks(base, destination), listCiChecks(head, destination)];
  const withArguments = (check: CiCheck): Check => ({ ...check, ...readArguments(check, isPath) });
  const [old, all] = [before.checks.map(withArguments), after.checks.map(withArguments)];
  const signature = (one: Check) => JSON.stringify([command(one), one.env, one.effect, one.event, missesChange(one)]);
  const unchanged = new Set(all.map(signature));
  const known = new Set(old.map(command));
  const rules = [mustFail, mustBeTriggered(branch), mustSeeChange, mustAskAsMuch, mustKeepTasks, mustReachFiles(head)];
  const keepVariants = mustKeepVariants(old, baseFiles.hasFolder);
  const [writeBase, writeHead] = [commandWriter(base), commandWriter(head)];
  let writtenOut: Map<string, CiCommand[]> | undefined;

  function apply(check: Check, candidates: Check[], asWritten = check) {
    let successors = candidates;
    const variants: Rule = (_, kept) => keepVariants(asWritten, kept);
    for (const rule of [...rules, variants]) {
      const result = rule(check, successors);
      if (typeof result === 'string') return { fault: result, at: successors[0] };
      successors = result;
    }
    return undefined;
  }

  /** Whether head runs each command that a check came to just as strictly, through whichever scripts and tasks. */
  function isKeptInEffect(check: Check): boolean {
    const parts = writeBase(check).filter(
      (part) => isAsserting(part) || (!isArranging(part) && part.effect !== 'ignored'),
    );
    const isKept = (part: Check) => {
      writtenOut ??= Map.groupBy(
        after.commands.flatMap((one) => writeHead(one).map((inner) => ({ ...one, ...inner }))),
        command,
      );
      const same = (writtenOut.get(command(part)) ?? []).map((one) => withArguments({ ...one, kind: part.kind }));
      return same.length > 0 && !apply(part, same, check);
    };
    return parts.length > 0 && parts.every((part) => isKept(withArguments({ ...check, ...part })));
  }

  function shortfall(check: Check): { fault: string; at: Check | undefined } | undefined {
    const hasMoved = check.cwd !== '' && !headFiles.hasFolder(check.cwd);
    const isNew = (next: Check) => !known.has(command(next));
    // One `grep` says nothing of what another looked for.
    const mayCover = (next: Check) =>
      check.kind === 'other' ? command(next) === command(check) : next.cwd === check.cwd;
    const same = all.filter((next) => next.identity === check.identity && (isNew(next) || mayCover(next)));
    const replacements = all.filter(
      (next) =>
        isNew(next) &&
        !check.isUnnamed &&
        !next.isUnnamed &&
        next.identity !== check.identity &&
        (next.kind === check.kind || check.kind === 'other' || /^(ci|check|all)\b/.test(next.argv.at(-1) ?? '')) &&
        writeHead(next).some((part) => !isArranging(part)),
    );
    const successors = same.length > 0 ? same : replacements;
    if (successors.length === 0)
      return hasMoved ? undefined : { fault: 'does not run on pull requests after this change', at: undefined };
    return apply(check, successors);
  }

  const flags = old
    .filter((check) => check.effect !== 'ignored' && !unchanged.has(signature(check)))
    // Keeping `pull_request` and dropping `push` loses nothing.
    .filter(
      (check) =>
        !old.some(
          (other) =>
            command(other) === command(check) && other.file === check.file && reach(other.event) > reach(check.event),
        ),
    )
    .flatMap((check) => {
      const found = shortfall(check);
      if (!found || isKeptInEffect(check)) return [];
      const broken = after.unreadable.find(({ file }) => file === check.file);
      const { file, line } = broken ?? found.at ?? check;
      const message = broken
        ? `The workflow ${broken.message}, so its checks may not run.`
        : `The workflow's check \`${check.label.slice(0, MAX_LABEL_LENGTH)}\` ${found.fault}.`;
      return { kind: 'workflow-weakened', message, path: file, line };
    });
  const summing = before.files
    .filter((file) => after.files.includes(file))
    .flatMap((file) => compareSummingJobs(file, baseFiles.workflow(file), headFiles.workflow(file)));
  return [...new Map([...flags, ...summing].map((flag) => [`${flag.path}:${flag.line}`, flag])).values()];
}
