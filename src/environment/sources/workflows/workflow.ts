import { isTestCommand, kindsIn } from '../../commands.ts';
import { mayBeSkipped } from './conditions.ts';
import {
  asObject,
  asTexts,
  type ContextObject,
  type ExpressionScope,
  evaluate,
  holds,
  type PullOrigins,
  partlyKnown,
} from './expressions.ts';
import type { LeftOut, ReachedStep, WorkflowJob, WorkflowPlace } from './jobs.ts';
import { lookUpAction } from './known-actions.ts';
import { chooseVersions, groupLegs, type Leg, readLeg, runsOnLinux, withoutRepeats } from './legs.ts';
import { type Allowance, MAX_CALL_DEPTH, UnreadableFile } from './limits.ts';
import { expandMatrix, isUnusual } from './matrix.ts';
import { forDisplay } from './placeholders.ts';
import { mayBeCheckAction, mayCheck, type StepObstacle, seemsToCheck } from './scripts.ts';
import type { JobSource, WorkflowSource } from './shapes.ts';
import { eventContexts } from './triggers.ts';
import type { WorkflowFiles } from './workflow-files.ts';

/** What one event makes a workflow run. */
export interface EventRun {
  jobs: Omit<WorkflowJob, 'workflow' | 'setupOnly' | 'pathFilters'>[];
  leftOut: Omit<LeftOut, 'pathFilters'>[];
}

/** A workflow as it is started by an event, or called by a job. */
interface Call {
  file: string;
  scope: ExpressionScope;
  /** What the ids and the names of its jobs start with. */
  prefix: { id: string; name: string };
  /** The jobs that its caller waits for. */
  needs: string[];
  isConditional: boolean;
  depth: number;
}

/** One job of a call. */
interface CalledJob {
  id: string;
  name: string;
  needs: string[];
  isConditional: boolean;
  source: JobSource;
  place: WorkflowPlace;
  scope: ExpressionScope;
}

const withContexts = (scope: ExpressionScope, contexts: ContextObject) => ({
  ...scope,
  contexts: { ...scope.contexts, ...contexts },
});
const takesArtifacts = ({ steps }: JobSource) =>
  steps.some(({ uses }) => uses?.startsWith('actions/download-artifact'));
const withLabel = (name: string, label: string) => (label ? `${name} (${forDisplay(label).slice(0, 80)})` : name);

/** Jobs after those that they need. One that needs a missing job, or itself, never runs. */
function inOrder({ jobs }: WorkflowSource): [string, JobSource][] {
  const ordered = new Map<string, JobSource>();
  const seen = new Set<string>();
  const visit = (id: string, depth: number): boolean => {
    const job = Object.hasOwn(jobs, id) && !seen.has(id) && depth < 1000 ? jobs[id] : undefined;
    seen.add(id);
    if (job && (job.needs ?? []).every((need) => visit(need, depth + 1))) ordered.set(id, job);
    return ordered.has(id);
  };
  for (const id of Object.keys(jobs)) visit(id, 0);
  return [...ordered];
}

/** Goes through the jobs of a workflow, and into the workflows that they call. */
export class JobReader implements EventRun {
  readonly jobs: EventRun['jobs'] = [];
  readonly leftOut: EventRun['leftOut'] = [];
  /** The steps of every leg on every platform, if those are asked for in place of `jobs`. */
  readonly reached: ReachedStep[] = [];
  readonly #files: WorkflowFiles;
  readonly #event: string;
  readonly #takesEveryLeg: boolean;

  constructor(files: WorkflowFiles, event: string, legs: 'chosen' | 'every') {
    this.#takesEveryLeg = legs === 'every';
    this.#files = files;
    this.#event = event;
  }

  /** Reads the workflow that the event starts. Throws `UnreadableFile`. */
  start(file: string, branch: string | undefined, allowance: Allowance, origins?: PullOrigins): void {
    const scope = {
      contexts: eventContexts(this.#event, branch),
      hasFiles: this.#files.hasMatch,
      allowance,
      origins,
    };
    this.#read({ file, scope, prefix: { id: '', name: '' }, needs: [], isConditional: false, depth: 0 });
  }

  /** Gives the result and the outputs of each job. */
  #read(call: Call): ContextObject {
    const results = new Map<string, ContextObject>();
    for (const [key, source] of inOrder(this.#files.workflow(call.file))) {
      call.scope.allowance.countStep();
      const needs = Object.fromEntries((source.needs ?? []).map((need) => [need, results.get(need) ?? {}]));
      const scope = withContexts(call.scope, { needs });
      const waitsInVain =
        Object.values(needs).some(({ result }) => result === 'skipped') &&
        !/\b(always|cancelled|failure)\(/i.test(JSON.stringify(source.if ?? ''));
      if (waitsInVain || holds(source.if, scope) === false) {
        results.set(key, { result: 'skipped', outputs: {} });
        continue;
      }
      const job = {
        id: call.prefix.id + key,
        name: call.prefix.name + key,
        needs: [...call.needs, ...Object.keys(needs).map((need) => call.prefix.id + need)],
        isConditional: call.isConditional || mayBeSkipped(source.if, scope),
        source,
        place: { file: call.file, line: source.line },
        scope,
      };
      const outputs = source.uses ? this.#call(job, source.uses, call.depth) : this.#readLegs(job);
      results.set(key, { result: 'success', outputs: partlyKnown(`needs.${key}.outputs`, outputs) });
    }
    return Object.fromEntries(results);
  }

  /** The legs that may run on Linux, in groups that are each one check. */
  #groups({ source, scope, place }: CalledJob) {
    const legs = expandMatrix(evaluate(source.strategy, scope), place);
    scope.allowance.countCharacters(10 * JSON.stringify(legs).length + JSON.stringify(source).length);
    const strategy = { 'job-index': 0, 'job-total': 1 };
    const scopeFor = (matrix: ContextObject) => withContexts(scope, { matrix, strategy });
    if (this.#takesEveryLeg) return { groups: legs.map((leg): [string, ContextObject[]] => ['', [leg]]), scopeFor };
    const onLinux = legs.filter((leg) => runsOnLinux(source, scopeFor(leg)));
    return { groups: [...groupLegs(onLinux, source, this.#files)], scopeFor };
  }

  #readLegs(job: CalledJob): ContextObject {
    const { id, name, needs, source, place } = job;
    const { groups, scopeFor } = this.#groups(job);
    if (groups.length === 0) return this.#leaveOut(job, { cause: 'platform', reason: 'does not run on Linux' });
    const read = (matrix: ContextObject) =>
      readLeg(source, this.#files.workflow(place.file), place.file, scopeFor(matrix), this.#files);
    const legs = groups.flatMap(([label, all]) => {
      const chosen = chooseVersions(all.filter((leg) => !isUnusual(leg)).map(read), all.filter(isUnusual).map(read));
      return chosen.map((leg, index) => ({ name: withLabel(name, label) + (index ? ` #${index + 1}` : ''), leg }));
    });
    const concerned = legs.filter(({ leg }) => this.#concernsChange(source, leg));
    const steps = concerned.flatMap(({ leg: { reached, found } }) =>
      reached.map((step, at) => ({ ...step, isFirst: at === 0, toolchains: found.toolchains })),
    );
    const deploys = concerned.some(({ leg }) => leg.leftOut.some(({ cause }) => cause === 'deploys'));
    const checks = ({ name, script = '' }: ReachedStep) =>
      isTestCommand(script) || (!deploys && seemsToCheck(name, script));
    if (source.environment && !steps.some(checks)) {
      return this.#leaveOut(job, { cause: 'deploys', reason: 'deploys to an environment' });
    }
    for (const step of steps) this.reached.push({ ...step, isConditional: step.isConditional || job.isConditional });
    const kept = this.#takesEveryLeg ? [] : withoutRepeats(concerned);
    for (const { name: legName, leg } of kept) {
      this.jobs.push({
        id,
        name: kept.length > 1 ? legName : name,
        needs,
        ...leg.found,
        ...place,
        ...(takesArtifacts(source) && { takesArtifacts: true }),
      });
      const hasCode = leg.checkouts.length > 0;
      this.leftOut.push(
        ...leg.leftOut.map((one) => ({ ...one, job: id, looksLikeCheck: one.looksLikeCheck && hasCode })),
      );
    }
    // What a step writes as it runs does not reach another job here.
    const outputs = Object.entries(legs[0]?.leg.outputs ?? {});
    return Object.fromEntries(outputs.filter(([, value]) => !value.includes('\0')));
  }

  /** `pull_request_target` checks out the base unless told otherwise, and a job with no sign of the code sums up those before it. */
  #concernsChange(source: JobSource, { checkouts, found }: Leg): boolean {
    if (this.#event === 'pull_request_target') return checkouts.some((ref) => /(?<!origin\/)head|merge/i.test(ref));
    if (checkouts.length > 0) return checkouts.some((ref) => ref !== 'gh-pages');
    return (
      found.steps.some(({ script }) => kindsIn(script).length > 0) ||
      !source.needs?.length ||
      takesArtifacts(source) ||
      source.steps.some(({ run }) => typeof run === 'string' && /test|lint/.test(run))
    );
  }

  #call(job: CalledJob, uses: string, depth: number): ContextObject {
    const { id, name, needs, source, place } = job;
    if (depth >= MAX_CALL_DEPTH) {
      throw new UnreadableFile(`calls workflows more than ${MAX_CALL_DEPTH} deep`, place.file, place.line);
    }
    const file = uses.replace(/^[.$]\//, '');
    const trigger = this.#files.has(file) ? this.#files.workflow(file).on.workflow_call : undefined;
    if (!trigger)
      return this.#leaveOut(job, { cause: 'action', reason: `calls ${uses}, which is not in this repository` });
    const { groups, scopeFor } = this.#groups(job);
    const outputs = groups.map(([label, [matrix = {}]]) => {
      const scope = scopeFor(matrix);
      const defaults = Object.entries(trigger.inputs).map(([input, { default: value, type }]) => [
        input.toLowerCase(),
        evaluate(value, scope) ?? (type === 'boolean' ? false : type === 'number' ? 0 : ''),
      ]);
      const given = Object.entries(asObject(evaluate(source.with, scope))).map(([input, value]) => [
        input.toLowerCase(),
        value,
      ]);
      const inner = withContexts(scope, { inputs: Object.fromEntries([...defaults, ...given]), matrix: null });
      const prefix = { id: `${id}/`, name: `${withLabel(name, groups.length > 1 ? label : '')} / ` };
      const jobs = this.#read({
        file,
        scope: inner,
        prefix,
        needs,
        isConditional: job.isConditional,
        depth: depth + 1,
      });
      const values = Object.entries(trigger.outputs).map(([output, { value = null }]) => [output, value]);
      return asTexts(evaluate(Object.fromEntries(values), withContexts(inner, { jobs })));
    });
    return outputs[0] ?? {};
  }

  #leaveOut({ id, name, source, place, isConditional }: CalledJob, obstacle: StepObstacle): ContextObject {
    const text = JSON.stringify([source.uses, source.steps.map(({ run }) => run)]);
    const [uses] = source.uses?.split('@') ?? [];
    const mayFail = obstacle.cause !== 'deploys' && source['continue-on-error'] !== true;
    const isSure = seemsToCheck(`${name} ${text.replace(/\bci\.ya?ml/, 'check')}`);
    const mayBe = uses
      ? lookUpAction(uses.toLowerCase()) === undefined && mayBeCheckAction(name, uses)
      : source.steps.some(({ run }) => typeof run === 'string' && mayCheck(name, run.slice(0, 2000)));
    this.leftOut.push({ name, job: id, ...obstacle, looksLikeCheck: mayFail && (isSure || mayBe), ...place });
    // Removing a job is a flag only if it surely is a check.
    if (uses && mayFail && isSure)
      this.reached.push({ name, uses, shell: '', cwd: '', env: {}, continueOnError: false, isConditional, ...place });
    return {};
  }
}
