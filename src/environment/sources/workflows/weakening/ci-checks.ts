import { posix } from 'node:path';
import { isInstall } from '../../../../ecosystems/projects.ts';
import type { Tree } from '../../../../ecosystems/shared/tree.ts';
import { simpleCommands } from '../../../../syntax/shell.ts';
import { classifySteps, kindByName } from '../../../check-kinds.ts';
import { commandRole, isTestCommand, kindsIn, toArgv } from '../../../commands.ts';
import type { ReachedStep, WorkflowPlace } from '../jobs.ts';
import { Allowance, MAX_WORKFLOWS, UnreadableFile } from '../limits.ts';
import { WORKFLOW } from '../read.ts';
import { pullRequestEvents, type WorkflowEvent } from '../triggers.ts';
import { JobReader } from '../workflow.ts';
import { workflowFiles } from '../workflow-files.ts';
import { type FailureEffect, failureEffects } from './exit-status.ts';

/** One command or action with which a workflow judges a pull request. */
export interface CiCheck extends WorkflowPlace {
  /** As written, for a message. */
  label: string;
  /** Any check of a kind can take the place of another. */
  kind: 'test' | 'analysis' | 'build' | 'other';
  /** Its program and arguments, without what merely launches it. */
  argv: string[];
  cwd: string;
  /** The variables that may steer it, its command's own among them. */
  env: Record<string, string>;
  effect: FailureEffect;
  event: WorkflowEvent;
}

/** Programs that arrange things for a check, whatever their arguments are called. */
const ARRANGES =
  /^(echo|printf|cd|pushd|popd|set|export|source|\.|true|:|exit|mkdir|cp|mv|rm|ln|ls|cat|tee|sed|touch|chmod|sleep|sudo|apt\S*|brew|curl|wget|tar|for|case|\[\[?)$/;
const MAX_CHECKS = 2000;

function kindFor(command: string, argv: string[], stepName: string): CiCheck['kind'] | undefined {
  if (isTestCommand(command)) return 'test';
  const [program = '', ...args] = argv;
  if (ARRANGES.test(program) || /^(\S+ ){1,3}(--version|-V)$/.test(argv.join(' ')) || isInstall(command))
    return undefined;
  if (/^(publishes|reports)$/.test(commandRole(command) ?? '')) return undefined;
  if (program === 'git') return args.some((arg) => /^--(exit-code|quiet|check)$/.test(arg)) ? 'other' : undefined;
  const [byProgram = 'other'] = classifySteps('', undefined, [{ command, cwd: '', prelude: [] }]);
  const kind = byProgram === 'other' ? (kindByName(argv.slice(0, 3).join(' ')) ?? kindByName(stepName)) : byProgram;
  if (kind === 'test' || kind === 'build') return kind;
  if (kind || /check|verify|audit|validate/i.test(argv.slice(0, 3).join(' '))) return 'analysis';
  // A program of the repository's own that is run for its exit code, as a smoke test is.
  const isOwn = /^\.?\/?\w[\w-]*\//.test(command) || (kindsIn(command).length > 0 && /\.\w+$/.test(args[0] ?? ''));
  return isOwn ? 'other' : undefined;
}

function checksIn(step: ReachedStep): Omit<CiCheck, 'event'>[] {
  const { script = '', uses, file, line, continueOnError, isConditional } = step;
  const overall = (own: FailureEffect): FailureEffect =>
    continueOnError ? 'ignored' : isConditional && own === 'fails' ? 'conditional' : own;
  if (uses)
    return [
      {
        label: uses,
        kind: 'analysis',
        argv: [uses.toLowerCase()],
        cwd: '',
        env: {},
        effect: overall('fails'),
        file,
        line,
      },
    ];
  const effectAt = failureEffects(script, step.shell);
  let { cwd, env } = step;
  return simpleCommands(script).flatMap((words) => {
    const texts = words.map(({ text }) => text);
    const label = words.map(({ raw }) => raw).join(' ');
    const assignments = texts.slice(texts[0] === 'export' ? 1 : 0);
    const end = assignments.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
    const own = Object.fromEntries(assignments.slice(0, end < 0 ? undefined : end).map((word) => word.split(/=(.*)/s)));
    if (end < 0) env = { ...env, ...own };
    if (texts[0] === 'cd') cwd = posix.join(cwd, texts[1] ?? '').replace(/^\.$|\/$/, '');
    const argv = toArgv(label);
    const kind = end < 0 ? undefined : kindFor(label, argv, step.name);
    return kind
      ? { label, kind, argv, cwd, env: { ...env, ...own }, effect: overall(effectAt(words[0]?.start ?? 0)), file, line }
      : [];
  });
}

/** All that a tree's workflows check on a pull request, on any platform, and why any of them cannot be read. */
export function listCiChecks(tree: Tree): { checks: CiCheck[]; unreadable: UnreadableFile[] } {
  const files = workflowFiles(tree);
  const total = { characters: 0 };
  const checks: CiCheck[] = [];
  const unreadable: UnreadableFile[] = [];
  for (const file of tree.paths.filter((path) => WORKFLOW.test(path)).slice(0, MAX_WORKFLOWS)) {
    try {
      const allowance = new Allowance(file, total);
      allowance.countCharacters(20 * files.length(file));
      for (const event of pullRequestEvents(file, files.workflow(file), undefined)) {
        const reader = new JobReader(files, event.name, 'every');
        reader.start(file, undefined, allowance);
        // The legs of a matrix mostly repeat one another.
        const steps = new Map(reader.reached.map((step) => [JSON.stringify(step), step]));
        for (const check of [...steps.values()].flatMap(checksIn)) checks.push({ ...check, event });
      }
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      unreadable.push(error);
    }
  }
  return { checks: checks.slice(0, MAX_CHECKS), unreadable };
}
