import { isInstall } from '../../../../ecosystems/projects.ts';
import type { Tree } from '../../../../ecosystems/shared/tree.ts';
import { splitStatements } from '../../../../syntax/shell.ts';
import { classifySteps, kindByName } from '../../../check-kinds.ts';
import { commandRole, isTestCommand, kindsIn } from '../../../commands.ts';
import { findRole } from '../../steps/roles.ts';
import type { Destination, ReachedStep, WorkflowPlace } from '../jobs.ts';
import { Allowance, MAX_WORKFLOWS, UnreadableFile } from '../limits.ts';
import { WORKFLOW } from '../read.ts';
import { mayCheck, seemsToCheck } from '../scripts.ts';
import { pullRequestEvents, type WorkflowEvent } from '../triggers.ts';
import { JobReader } from '../workflow.ts';
import { type WorkflowFiles, workflowFiles } from '../workflow-files.ts';
import { commandsIn, type StepCommand } from './step-commands.ts';
import { isOnBaseAfter } from './switches.ts';

/** One command or action that a workflow runs on a pull request. */
export interface CiCommand extends StepCommand, WorkflowPlace, Required<Pick<ReachedStep, 'checkouts' | 'toolchains'>> {
  event: WorkflowEvent;
}

/** One with which it judges that pull request. */
export interface CiCheck extends CiCommand {
  /** Any check of a kind can take the place of another. */
  kind: 'test' | 'analysis' | 'build' | 'other';
  /** No program in it is known as a check. It neither takes another's place nor gives up its own. */
  isUnnamed?: boolean;
}

/** Programs that arrange things for a check, whatever their arguments are called. */
const ARRANGES =
  /^(echo|printf|cd|pushd|popd|set|export|source|\.|true|:|exit|mkdir|cp|mv|rm|ln|ls|cat|tee|sed|touch|chmod|sleep|sudo|apt\S*|brew|curl|wget|tar|for|case|\[\[?)$/;
/** A statement that is there for its exit code. */
const ASSERTS = /\bexit [1-9]|^(!|test|\[\[?|grep|diff|cmp) (?!.*(&&|>))/;
const MAX_CHECKS = 2000;
const MAX_STATEMENTS = 200;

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

/** Whether a language's own tool is told to do something other than run a script or a task, as in `npm config set`. */
const tendsToolchain = (command: string): boolean =>
  kindsIn(command).some((kind) => kind !== 'make') && !/^\S+ run (?!env\b)/.test(command);

/** Whether a command only arranges things for others. */
export const isArranging = ({ argv: [program = ''] }: StepCommand): boolean => ARRANGES.test(program);

/** Whether a command that only arranges things is there to fail its script. */
export const isAsserting = ({ argv: [program = '', code = '0'] }: StepCommand): boolean =>
  program.startsWith('[') || (program === 'exit' && code !== '0');

/**
 * For each statement that would run here as a check, though no program in it is known as one, the command that stands
 * for it. It must be its whole step or be written to fail, since most other statements prepare something.
 */
function unnamedChecks({ name, script = '' }: ReachedStep, commands: Located[]): Located[] {
  const statements = splitStatements(script) ?? [];
  let end = 0;
  return statements.slice(0, MAX_STATEMENTS).flatMap(({ text }) => {
    const start = script.indexOf(text, end);
    end = Math.max(start + text.length, end);
    const own = commands.filter((one) => one.start >= start && one.start < end);
    const asserts = ASSERTS.test(text);
    const mayJudge = asserts || (statements.length === 1 && !/>|\$\(/.test(text));
    if (start < 0 || !mayJudge || own.some(({ kind }) => kind) || findRole(text) !== 'check') return [];
    const judges = mayCheck(name, text) && (asserts || !tendsToolchain(text) || seemsToCheck(name, text));
    return judges ? (own.find((one) => !isArranging(one)) ?? (asserts ? own.slice(0, 1) : [])) : [];
  });
}

type Located = StepCommand & Pick<CiCheck, 'isUnnamed'> & { start: number; kind: CiCheck['kind'] | undefined };

/** A step's commands, of which those that judge have a kind. */
function readStep(step: ReachedStep): Located[] {
  const { script = '', uses, continueOnError, isConditional } = step;
  const effect = continueOnError ? 'ignored' : isConditional ? 'conditional' : 'fails';
  if (uses) return [{ label: uses, kind: 'analysis', argv: [uses.toLowerCase()], cwd: '', env: {}, effect, start: 0 }];
  const commands = commandsIn(script, step.shell, { ...step, effect }).map((one) => ({
    ...one,
    kind: kindFor(one.label, one.argv, step.name),
  }));
  const unnamed = unnamedChecks(step, commands);
  return commands.map((one) => (unnamed.includes(one) ? { ...one, kind: 'other', isUnnamed: true } : one));
}

/** What a tree's workflows run on a pull request, on any platform. */
interface CiListing {
  checks: CiCheck[];
  commands: CiCommand[];
  /** The workflows that a pull request starts. */
  files: string[];
  unreadable: UnreadableFile[];
}

/** The commands of some jobs' steps. One that several legs of a matrix have is given once. */
function listCommands(steps: ReachedStep[], files: WorkflowFiles, branch: string | undefined) {
  const read = new Map<string, Located[]>();
  const alike = new Map<Located, Omit<CiCommand, 'event'> & Pick<Located, 'kind'>>();
  let isOnBase = false;
  for (const { isFirst, checkouts = [], toolchains = [], ...step } of steps) {
    const key = JSON.stringify(step);
    const commands = read.get(key) ?? readStep(step);
    read.set(key, commands);
    isOnBase &&= !isFirst;
    for (const own of commands) {
      const command = alike.get(own) ?? { ...own, file: step.file, line: step.line, checkouts: [], toolchains: [] };
      alike.set(own, command);
      command.checkouts = [...new Set([...command.checkouts, ...(isOnBase ? ['origin/HEAD'] : checkouts)])];
      command.toolchains.push(...toolchains);
      // Any other folder may hold another repository.
      if (own.cwd === '' || files.hasFolder(own.cwd)) isOnBase = isOnBaseAfter(isOnBase, own.argv, branch);
    }
  }
  return [...alike.values()];
}

/** Reads every leg of a tree's workflows. */
export function listCiChecks(tree: Tree, { branch, repositories = [] }: Destination = {}): CiListing {
  const files = workflowFiles(tree);
  const total = { characters: 0 };
  const checks: CiCheck[] = [];
  const commands: CiCommand[] = [];
  const started = new Set<string>();
  const unreadable: UnreadableFile[] = [];
  for (const file of tree.paths.filter((path) => WORKFLOW.test(path)).slice(0, MAX_WORKFLOWS)) {
    try {
      const allowance = new Allowance(file, total);
      allowance.countCharacters(20 * files.length(file));
      const events = pullRequestEvents(file, files.workflow(file), undefined);
      const runsOnPush = events.some(({ name }) => name === 'push');
      for (const event of events) {
        const reader = new JobReader(files, event.name, 'every');
        reader.start(file, undefined, allowance, { repositories, runsOnPush });
        started.add(file);
        for (const { kind, ...own } of listCommands(reader.reached, files, branch)) {
          commands.push({ ...own, event });
          if (kind) checks.push({ ...own, event, kind });
        }
      }
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      unreadable.push(error);
    }
  }
  return {
    checks: checks.slice(0, MAX_CHECKS),
    commands: commands.slice(0, MAX_CHECKS),
    files: [...started],
    unreadable,
  };
}
