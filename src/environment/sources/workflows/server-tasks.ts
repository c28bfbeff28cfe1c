// Finds the servers that a step starts through package scripts, tasks and shell scripts, such as `make db-up`.
import { joinPath } from '../../../ecosystems/shared/folders.ts';
import { quote } from '../../../text/quote.ts';
import type { WorkflowPlace, WorkflowService, WorkflowStep } from './jobs.ts';
import { adaptScript, seemsToCheck } from './scripts.ts';
import { serversStartedBy } from './server-commands.ts';
import { inFolder, lineOf } from './task-calls.ts';
import type { WorkflowFiles } from './workflow-files.ts';

const DOCKER = /^(docker|podman)(-compose)?$/;
/** What a task that starts servers does besides: it prints, and waits for them. */
const WAITS = /^(echo|printf|sleep|true|:|set|exit|break|for|seq|grep|test|\[\[?)( |$)|\bpg_isready\b|\bping( -|$)/;
/** A loop around such a command waits for an answer that only Docker can give. */
const ASKS_DOCKER = / (ps|logs|inspect)( |$)/;
const NAMED_FOR_SERVERS =
  /(\b|_)(up|down|start|stop|db|databases?|services?|docker|compose|containers?|infra|deps|postgres\w*|mysql|redis|mongo\w*)(\b|_)/i;

/** Is told each command of one step in order, and finds the servers that they start. */
export class StepServers {
  /** Those of tasks that do more than start them. Such a task still runs. */
  readonly behindTasks: WorkflowService[] = [];
  /** What the step needs for that. */
  readonly settings: Pick<WorkflowStep, 'tendsContainers'> = {};
  readonly #step: Pick<WorkflowStep, 'cwd' | 'env'>;
  readonly #files: WorkflowFiles;
  readonly #place: WorkflowPlace;
  #cwd: string;

  constructor(step: Pick<WorkflowStep, 'cwd' | 'env'>, files: WorkflowFiles, place: WorkflowPlace) {
    this.#step = step;
    this.#files = files;
    this.#place = place;
    this.#cwd = step.cwd;
  }

  /** The servers that take a command's place. Nothing if it has to run. */
  startedBy(words: string[]): WorkflowService[] | undefined {
    const { cwd, env } = this.#step;
    const argv = words.map((word) => word.replace(/\$(\w+)|\$\{(\w+)\}/g, (whole, a, b) => env[a ?? b] ?? whole));
    if (/^(cd|pushd|popd)$/.test(argv[0] ?? '')) {
      const folder = joinPath(this.#cwd, argv[1] ?? '-');
      this.#cwd = this.#files.hasFolder(folder) ? folder : cwd;
      return undefined;
    }
    // The `cd` may have been in a subshell that has ended.
    return this.#direct(argv, this.#cwd) ?? this.#direct(argv, cwd) ?? this.#throughTasks(argv);
  }

  #direct(argv: string[], cwd: string): WorkflowService[] | undefined {
    return serversStartedBy(argv, { cwd, env: this.#step.env }, this.#files, this.#place);
  }

  #throughTasks(argv: string[]): WorkflowService[] | undefined {
    if (DOCKER.test(argv[0] ?? '')) return undefined;
    const { calls, isWhole } = this.#files.task(inFolder(this.#cwd, argv.map(quote).join(' ')));
    if (!calls.some(({ program }) => DOCKER.test(program))) return undefined;
    const adapted = calls.map((call) =>
      DOCKER.test(call.program)
        ? adaptScript(lineOf(call), (inner) => this.#direct(inner, call.cwd))
        : { script: [call.program, ...call.args].join(' '), services: [], obstacle: undefined },
    );
    // One that builds an image or runs its tests in a container needs Docker itself.
    if (adapted.some(({ obstacle }) => obstacle)) return undefined;
    const services = adapted.flatMap((one) => one.services);
    // A makefile can hide a check from this reader, so the name must say what the task is for too.
    const name = argv.join(' ');
    const isOnlyThat = isWhole && NAMED_FOR_SERVERS.test(name) && !seemsToCheck('', name);
    if (isOnlyThat && adapted.every(({ script }) => WAITS.test(script))) return services;
    this.behindTasks.push(...services);
    const asks = calls.some((call) => DOCKER.test(call.program) && ASKS_DOCKER.test(lineOf(call)));
    if (!asks || !calls.some(({ program }) => program === 'sleep')) this.settings.tendsContainers = true;
    return undefined;
  }
}
