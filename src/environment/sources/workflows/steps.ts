import { posix } from 'node:path';
import type { ActionEffect } from '../../../ecosystems/shared/actions.ts';
import { FAILS, findRole } from '../steps/roles.ts';
import { mayBeSkipped } from './conditions.ts';
import { plainService } from './containers.ts';
import {
  asText,
  asTexts,
  type ContextObject,
  type ExpressionScope,
  evaluate,
  holds,
  OTHER_KEYS,
  partlyKnown,
} from './expressions.ts';
import { failsLater, isGate, toShellTest } from './gates.ts';
import type { LeftOut, ReachedStep, WorkflowJob, WorkflowPlace, WorkflowStep } from './jobs.ts';
import { lookUpAction } from './known-actions.ts';
import { checkScriptSize, MAX_CALL_DEPTH, UnreadableFile } from './limits.ts';
import { forDisplay, isKnown, namesIn, placeholder, WORKSPACE } from './placeholders.ts';
import { type DraftStep, finishStep, inCheckout, shellCommand } from './run-step.ts';
import {
  adaptScript,
  isIdle,
  mayBeCheckAction,
  mayCheck,
  type StepObstacle,
  seemsToCheck,
  writtenTo,
} from './scripts.ts';
import { StepServers } from './server-tasks.ts';
import type { StepSource } from './shapes.ts';
import type { WorkflowFiles } from './workflow-files.ts';

/** What a list of steps inherits from its job, or from the step that uses its action. */
export interface StepFrame {
  file: string;
  scope: ExpressionScope;
  /** The variables of the steps that use its action. */
  env: Record<string, string>;
  defaults: { shell?: string; 'working-directory'?: string };
  continueOnError: boolean;
  isConditional: boolean;
  depth: number;
}

/** One step, as far as it is the same for a script and for an action. */
interface Current extends Pick<WorkflowStep, 'name' | 'continueOnError' | 'timeoutMinutes'> {
  place: WorkflowPlace;
  scope: ExpressionScope;
  env: Record<string, string>;
  /** Whether its `if` is known to hold. */
  isCertain: boolean;
  /** Its `if` as a command of shell, if only that can decide it. */
  test?: string | undefined;
  isConditional: boolean;
}

/** Where GitHub puts the checkout, in a container and outside one. */
const RUNNERS_WORKSPACE = /(?:\/__w|\/home\/runner\/work)\/([\w.-]{1,100})\/\1(?![\w.-])/g;
const UNDECIDED: StepObstacle = { cause: 'expression', reason: 'fails on a condition that only GitHub can decide' };
const MAX_NAME_LENGTH = 80;
const label = (text: string) =>
  forDisplay(
    text
      .trim()
      .replace(/ ?\\\n */g, ' ')
      .split('\n', 1)[0] ?? '',
  ).slice(0, MAX_NAME_LENGTH);

/** Goes through one job's steps in order, and into its local actions, gathering what they run. */
export class StepReader {
  readonly found: Pick<WorkflowJob, 'steps' | 'toolchains' | 'services'> = { steps: [], toolchains: [], services: [] };
  readonly leftOut: Omit<LeftOut, 'pathFilters'>[] = [];
  readonly reached: ReachedStep[] = [];
  /** By folder, the `ref` that is checked out there. */
  readonly checkouts = new Map<string, string>();
  readonly #files: WorkflowFiles;
  /** The job's variables, with those that its steps have written so far. */
  #env: Record<string, string>;
  /** The folder that the repository is checked out in. */
  #root = '';

  constructor(files: WorkflowFiles, env: Record<string, string>) {
    this.#files = files;
    this.#env = env;
  }

  /** Gives the scope after the last step, in which the outputs of the job or the action are evaluated. */
  read(sources: StepSource[], frame: StepFrame): ExpressionScope {
    let steps: ContextObject = {};
    const scopeWith = (env: Record<string, string>) => ({
      ...frame.scope,
      contexts: { ...frame.scope.contexts, steps, env: { ...this.#env, ...frame.env, ...env } },
    });
    for (const [index, source] of sources.entries()) {
      frame.scope.allowance.countStep();
      frame.scope.allowance.countCharacters(50 * Object.keys({ ...this.#env, ...frame.env, ...steps }).length);
      const env = { ...frame.env, ...asTexts(evaluate(source.env, scopeWith({}))) };
      const scope = scopeWith(env);
      const runs = holds(source.if, scope);
      const minutes = Number(evaluate(source['timeout-minutes'], scope));
      const step: Current = {
        name: label(asText(evaluate(source.name, scope))),
        continueOnError:
          frame.continueOnError ||
          (evaluate(source['continue-on-error'], scope) === true && !failsLater(source, sources.slice(index + 1))),
        ...(minutes > 0 && { timeoutMinutes: minutes }),
        place: { file: frame.file, line: source.line },
        scope,
        env,
        isCertain: runs === true,
        test: runs === undefined && isGate(source) ? toShellTest(source.if, scope) : undefined,
        isConditional: frame.isConditional || mayBeSkipped(source.if, scope),
      };
      const outputs =
        runs === false ? {} : source.uses ? this.#use(source, step, frame) : this.#run(source, step, frame);
      const outcome = runs === false ? 'skipped' : 'success';
      if (source.id) steps = { ...steps, [source.id]: { outputs, outcome, conclusion: outcome } };
    }
    return scopeWith({});
  }

  #run(source: StepSource, step: Current, { defaults }: StepFrame): ContextObject {
    const [script = '', shell, cwd] = [source.run, source.shell, source['working-directory']].map((one) =>
      asText(evaluate(one, step.scope)).replace(RUNNERS_WORKSPACE, WORKSPACE),
    );
    const written = {
      script,
      shell: shell || (defaults.shell ?? ''),
      cwd: cwd || (defaults['working-directory'] ?? ''),
    };
    const added = this.#addScript(written, step);
    const literal = [...writtenTo('GITHUB_OUTPUT', script)].filter(([, value]) => value !== undefined);
    for (const [name, value] of writtenTo('GITHUB_ENV', script)) {
      const unwritten = placeholder(added ? 'late' : 'unknown', name.replaceAll('-', '_'));
      this.#env = { ...this.#env, [name]: (step.isCertain ? value : undefined) ?? unwritten };
    }
    const late = (name: string) => {
      if (!added) return placeholder('unknown', `steps.${source.id}.outputs.${name}`);
      const variable = `STEPS_${source.id}_${name}`.replace(/\W/g, '_').toUpperCase();
      added.outputs[name] = variable;
      return placeholder('late', variable);
    };
    return { ...Object.fromEntries(step.isCertain ? literal : []), [OTHER_KEYS]: late } as ContextObject;
  }

  #addScript(written: Pick<DraftStep, 'script' | 'shell' | 'cwd'>, step: Current): WorkflowStep | undefined {
    const { place, scope, env, isCertain, isConditional, test, ...settings } = step;
    checkScriptSize(written.script, place);
    // Parsing a script costs far more than copying it.
    scope.allowance.countCharacters(100 * written.script.length + JSON.stringify([this.#env, env]).length);
    const name = step.name || label(written.script);
    this.reached.push({
      ...settings,
      ...place,
      checkouts: [...this.checkouts.values()],
      name,
      isConditional,
      script: forDisplay(written.script.replaceAll(placeholder('unknown', 'github.base_ref'), '$GITHUB_BASE_REF')),
      shell: shellCommand(written.shell),
      cwd: inCheckout(written.cwd, this.#root) ?? '',
      env: { ...this.#env, ...env },
    });
    const finished = finishStep({ ...written, inheritedEnv: this.#env, ownEnv: env }, this.#root);
    const leaveOut = (obstacle: StepObstacle) => {
      const looksLikeCheck = mayCheck(name, forDisplay(written.script)) && !isIdle(forDisplay(written.script));
      return this.#leaveOut({ ...step, name }, obstacle, looksLikeCheck);
    };
    if ('cause' in finished) return leaveOut(finished);
    const servers = new StepServers(finished, this.#files, place);
    const adapted = adaptScript(finished.script, (argv) => servers.startedBy(argv));
    if (adapted.obstacle && !adapted.script) return leaveOut(adapted.obstacle);
    if (adapted.obstacle) this.#leaveOut({ ...step, name: `the rest of ${name}` }, adapted.obstacle, true);
    this.found.services.push(...adapted.services, ...servers.behindTasks);
    const isGuarded = test && /^\S*\b(ba)?sh\b/.test(finished.shell);
    const script = isGuarded ? `if ${test}; then\n${adapted.script.trimEnd()}\nfi` : adapted.script;
    // Its `if` is the check, and running it regardless would always fail.
    if (!isCertain && !isGuarded && FAILS.test(script) && findRole(script) === 'idle')
      return this.#leaveOut({ ...step, name }, UNDECIDED, true);
    if (!isGuarded && isIdle(script)) return undefined;
    const added = { ...settings, ...finished, ...servers.settings, name, script, outputs: {}, ...place };
    this.found.steps.push(added);
    return added;
  }

  #use({ uses = '', with: given }: StepSource, current: Current, frame: StepFrame): ContextObject {
    const [action = '', ref = ''] = uses.split('@');
    const step = { ...current, name: current.name || label(action) };
    const values = Object.entries(asTexts(evaluate(given, step.scope))).map(
      ([key, value]) => [key.toLowerCase(), value] as const,
    );
    if (/^[.$]\//.test(uses)) return this.#useLocal(uses, Object.fromEntries(values), step, frame.depth);
    const inputs = Object.fromEntries(values.filter(([, value]) => value !== ''));
    const known = lookUpAction(action.toLowerCase());
    const effect = typeof known === 'function' ? known(inputs, ref) : undefined;
    if (action.toLowerCase() === 'actions/checkout') this.#checkOut(inputs, step);
    else if (known === 'deploys') this.#leaveOut(step, { cause: 'deploys', reason: 'deploys or publishes' }, false);
    else if (effect) this.#apply(effect, step);
    else this.#leaveOutAction(action, step, `uses the action ${label(action)}`, /setFailed/.test(inputs.script ?? ''));
    return partlyKnown(`the outputs of ${action}`, { 'cache-hit': '', ...effect?.outputs });
  }

  #checkOut({ repository = '', path = '', ref = '' }: Record<string, string>, step: Current): void {
    if (repository && isKnown(repository)) {
      this.#leaveOut(step, { cause: 'action', reason: `checks out ${label(repository)}` }, true);
      return;
    }
    const folder = inCheckout(path, '') ?? '';
    if (this.checkouts.size === 0) this.#root = folder;
    this.checkouts.set(folder, ref);
  }

  #apply({ toolchains = [], run, cwd = '', env, service }: ActionEffect, step: Current): void {
    for (const { name, version = '', versionFile: path } of toolchains.filter(({ name }) => isKnown(name))) {
      const versionFile = path && inCheckout(path, this.#root);
      const wanted = isKnown(version) ? version && { version } : { computedFrom: namesIn(version, 'late', 'unknown') };
      this.found.toolchains.push({ name, ...wanted, ...(versionFile && { versionFile }), ...step.place });
    }
    if (service) {
      const { image, port, command = [] } = service;
      const given = Object.entries(service.env ?? {}).flatMap(([name, value]) => (value ? [[name, value]] : []));
      const name = image.replace(/:.*/s, '');
      this.found.services.push(
        plainService({ name, image, ports: [port], env: Object.fromEntries(given), command, ...step.place }),
      );
    }
    if (run) this.#addScript({ script: run, shell: '', cwd: cwd || this.#root }, step);
    this.#env = { ...this.#env, ...env };
  }

  #useLocal(uses: string, given: Record<string, string>, step: Current, depth: number): ContextObject {
    const { file, line } = step.place;
    if (depth >= MAX_CALL_DEPTH) throw new UnreadableFile(`nests actions more than ${MAX_CALL_DEPTH} deep`, file, line);
    // `$/` is the repository's root, wherever that is checked out.
    const folder = uses.startsWith('$') ? inCheckout(`.${uses.slice(1)}`, '') : inCheckout(uses, this.#root);
    const action = folder === undefined ? undefined : this.#files.action(folder);
    if (!action?.source.runs.steps) {
      const reason = `uses ${label(uses)}, which is no composite action of this repository`;
      this.#leaveOutAction(uses, step, reason);
      return partlyKnown(`the outputs of ${uses}`);
    }
    const { inputs, outputs, runs } = action.source;
    const defaults = Object.entries(inputs).map(([name, input]) => [
      name.toLowerCase(),
      asText(evaluate(input.default, step.scope)),
    ]);
    const path = posix.join(WORKSPACE, folder ?? '');
    const contexts = {
      ...step.scope.contexts,
      inputs: { ...Object.fromEntries(defaults), ...given },
      github: { ...(step.scope.contexts.github as ContextObject), action_path: path },
    };
    const after = this.read(runs.steps ?? [], {
      file: action.file,
      scope: { ...step.scope, contexts },
      env: { ...step.env, GITHUB_ACTION_PATH: path },
      defaults: {},
      continueOnError: step.continueOnError,
      isConditional: step.isConditional,
      depth: depth + 1,
    });
    return Object.fromEntries(
      Object.entries(outputs).map(([name, { value }]) => [name, asText(evaluate(value, after))]),
    );
  }

  #leaveOutAction(uses: string, step: Current, reason: string, mayFail = false): void {
    const { name, place, continueOnError, isConditional } = step;
    const mayBeCheck = mayFail || mayBeCheckAction(name, uses);
    // Removing a step is a flag only if it surely is a check.
    if (mayBeCheck && seemsToCheck(`${name} ${uses}`))
      this.reached.push({ name, uses, shell: '', cwd: '', env: {}, continueOnError, isConditional, ...place });
    this.#leaveOut(step, { cause: 'action', reason }, mayBeCheck);
  }

  #leaveOut({ name, place, continueOnError }: Current, obstacle: StepObstacle, seemsCheck: boolean): undefined {
    const looksLikeCheck = seemsCheck && !continueOnError && obstacle.cause !== 'deploys';
    this.leftOut.push({ name, ...obstacle, looksLikeCheck, ...place });
  }
}
