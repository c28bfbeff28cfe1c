import { isInstall } from '../../../ecosystems/calls.ts';
import type { SetupStep, Step } from '../../../ecosystems/shared/project.ts';
import { shellWords } from '../../../syntax/shell.ts';
import type { Origin } from '../../../text/origin.ts';
import { oneLine } from '../../../text/strings.ts';
import { toOffline } from '../../commands.ts';
import {
  exportVariables,
  inJob,
  isSettable,
  LOAD_JOB_FILES,
  loadOutput,
  openOutputs,
  RUNNER_VARIABLES,
} from '../../job-context.ts';
import type { Check, Omission, Separation } from '../../parts.ts';
import { DEFAULT_TIMEOUT_MS, stepLabel } from '../declared-checks.ts';
import type { WorkflowJob, WorkflowStep } from '../workflows/jobs.ts';
import { Background } from './background.ts';
import { withoutDocker } from './docker-shim.ts';
import { classifyParts } from './kinds.ts';
import { rewriteScript } from './rewrites.ts';
import { HANDS_ON, inspectsEdits, needsBrowser, systemInstalls } from './roles.ts';
import { type StepPart, splitStep } from './statements.ts';

/** An install, a piece of housekeeping or a check of a job. */
export interface JobCommand {
  role: 'install' | 'housekeeping' | 'check';
  /** How it runs as a check. */
  check: Check;
  /** The same without what only a running job has, for the install that does its work or fetches for it. */
  step: Step;
  /** As `NAME=value`, the variables that its workflow and its script give it. */
  variables: string[];
}

/** What a job asks for, sorted by who provides it. */
export interface JobPlan {
  job: WorkflowJob;
  /** Its checks' `job`. */
  key: string;
  separate?: Separation;
  commands: JobCommand[];
  downloads: SetupStep[];
  systemPackages: { names: string[]; from: Origin }[];
  leftOut: Omission[];
}

/** A loop that waits for a server often has no end of its own. */
const WAIT_TIMEOUT_MS = 3 * 60_000;

/** No server that is provided in the place of a job's containers would answer. */
const ASKS_LOCAL_SERVER = /^(curl|wget) .*\/\/(localhost|127\.0\.0\.1)\b/;

const CANNOT_RUN = {
  publish: { reason: 'publishes or deploys', isCheck: false },
  container: { reason: 'needs Docker', isCheck: true },
  online: { reason: 'needs the network', isCheck: true },
  measure: { reason: 'measures speed or mutants', isCheck: true },
  messages: { reason: 'judges commit messages', isCheck: true },
  browser: { reason: 'installs a browser', isCheck: false },
};

/** Sorts a job's steps into set-up, checks and what is left out. `reserved` are the variables that the configuration sets. */
export function planJob(job: WorkflowJob, expand: (script: string) => Step[], reserved: string[]): JobPlan {
  const key = `${job.workflow.replace(/^.*\/|\.\w+$/g, '')} ${job.name}`;
  const plan: JobPlan = { job, key, commands: [], downloads: [], systemPackages: [], leftOut: [] };
  const background = new Background();
  let hasBrowser = false;

  for (const step of job.steps) {
    const from = { path: step.file, line: step.line };
    const env = Object.fromEntries(Object.entries(step.env).filter(([name]) => !reserved.includes(name)));
    const entering = enterStep(job, step, env);
    const inSubshell = ({ prelude, command }: Step) => `(${[...prelude, `{ ${command}\n}`].join(' && ')})`;
    const parts = splitStep({ ...step, script: rewriteScript(step.script) }, expand).map((part) =>
      withoutDocker({ ...part, command: toOffline(part.command) }, step),
    );
    const kinds = classifyParts(step.name, parts);
    const isDownload = ({ role }: StepPart) =>
      role === 'download' || (role === 'housekeeping' && parts.some((one) => one.role === 'download'));

    for (const part of parts.filter((one) => !isDownload(one)).flatMap(withWaitChecked)) {
      const { role, isWait, ...own } = part;
      if (isWait && background.isEmpty) continue;
      const name = kinds.size > 1 || !kinds.has(part) || isNamedForInstall(step) ? partName(step, part) : step.name;
      if (role === 'system') plan.systemPackages.push({ names: systemInstalls(part.command), from });
      else if (role === 'background' || role === 'wait') {
        const started = inSubshell({ ...own, prelude: [...entering, ...own.prelude] });
        if (role === 'background') background.start(started);
        else background.wait(started);
      } else if (role === 'check' && hasBrowser && needsBrowser(`${name} ${part.command}`, kinds.get(part))) {
        plan.leftOut.push({ name, reason: 'needs a browser', isCheck: true, from });
      } else if (
        role === 'check' &&
        job.services.length > 0 &&
        background.isEmpty &&
        ASKS_LOCAL_SERVER.test(part.command)
      ) {
        plan.leftOut.push({ name, ...CANNOT_RUN.container, from });
      } else if (role === 'install' || role === 'housekeeping' || role === 'check') {
        const kind = kinds.get(part) ?? (role === 'install' ? 'build' : 'other');
        // Later steps wait for such a one, whatever else it does.
        const handsOn = role === 'check' && kind !== 'test' && HANDS_ON.test(part.command);
        const check: Check = {
          ...own,
          prelude: [...(role === 'check' ? background.prelude() : []), ...entering, ...own.prelude],
          name,
          kind: handsOn ? 'other' : kind,
          // A runner may be faster than this machine, so a step's limit can only raise the usual one.
          timeoutMs: isWait
            ? WAIT_TIMEOUT_MS
            : Math.max(DEFAULT_TIMEOUT_MS, Math.min(step.timeoutMinutes ?? 0, 360) * 60_000),
          required: false,
          from,
          job: key,
          env,
          ...(step.continueOnError && { advisory: true }),
          ...(handsOn && { keepsEdits: true }),
          ...(role === 'housekeeping' && { housekeeping: true, keepsEdits: true }),
        };
        const runner = /GITHUB_WORKSPACE|RUNNER_/.test(step.script) ? [RUNNER_VARIABLES] : [];
        const writers = role === 'install' ? plan.commands.filter((one) => writesFileFor(one, part)) : [];
        const prelude = [
          ...writers.map((one) => inSubshell(one.step)),
          ...runner,
          ...exportVariables(withSecrets(step, env)),
          ...own.prelude,
        ];
        plan.commands.push({ role, check, step: { ...own, prelude }, variables: listVariables(env, own) });
        // A generator or a formatter is judged by the `git diff` that follows it.
        if (role === 'check' && inspectsEdits(part.command))
          for (const one of plan.commands) one.check.keepsEdits = true;
      } else if (role !== 'idle' && role !== 'download') {
        hasBrowser ||= role === 'browser';
        plan.leftOut.push({ name: step.name, ...CANNOT_RUN[role], from });
      }
    }

    const fetched = parts.filter(isDownload);
    if (fetched.length === 0) continue;
    // What it fetches may be of no use to any check, and one that does need it shows the loss itself.
    const script = inJob(key, `${[...entering, ...fetched.map(inSubshell)].join(' && ')} || true`);
    const command = oneLine(fetched.find(({ role }) => role === 'download')?.command ?? '', 200);
    plan.downloads.push({ command, script, cwd: '', prelude: [], network: true });
  }
  return plan;
}

/** Whether an earlier piece of housekeeping writes a file that an install names, such as a list of requirements. */
function writesFileFor({ role, step }: JobCommand, { command }: Step): boolean {
  const [, written] = /(?:>|^(?:cp|mv) .* ) ?([\w./-]+)$/.exec(step.command.slice(0, 2000)) ?? [];
  return role === 'housekeeping' && written !== undefined && shellWords(command).includes(written);
}

/** A wait for a server fails its job if that never answers, and so is a check too. */
function withWaitChecked(part: StepPart): (StepPart & { isWait?: boolean })[] {
  const asksServer = part.role === 'wait' && !/^sleep \S+$/.test(part.command);
  return asksServer ? [{ ...part, role: 'check', isWait: true }, part] : [part];
}

/** The statements that give a step its variables. What the job's earlier steps set goes over the job's own, and under the step's. */
function enterStep({ steps }: WorkflowJob, step: WorkflowStep, env: Record<string, string>): string[] {
  const index = steps.indexOf(step);
  const isJobWide = ([name, value]: [string, string]) => steps.every((other) => other.env[name] === value);
  const entries = Object.entries(withSecrets(step, env));
  return [
    ...exportVariables(Object.fromEntries(entries.filter(isJobWide))),
    LOAD_JOB_FILES,
    ...steps
      .slice(0, index)
      .flatMap(({ outputs }, at) => Object.entries(outputs).map(([name, variable]) => loadOutput(at, name, variable))),
    ...exportVariables(Object.fromEntries(entries.filter((entry) => !isJobWide(entry)))),
    ...Object.entries(step.lateEnv).flatMap(([name, word]) => (isSettable(name) ? `export ${name}=${word}` : [])),
    ...(Object.keys(step.outputs).length > 0 ? [openOutputs(index)] : []),
  ];
}

/** As for a fork's pull request, a secret is empty. Some tools refuse a setting that names a variable which is not set at all. */
function withSecrets({ secrets }: WorkflowStep, env: Record<string, string>): Record<string, string> {
  return { ...Object.fromEntries(secrets.map((name) => [name, ''])), ...env };
}

/** Those in lower case, and `PATH`, are what a package manager sets for its scripts. */
function listVariables(env: Record<string, string>, { prelude }: Step): string[] {
  const inScript = prelude
    .flatMap((statement) => shellWords(statement.replace(/^\{ |\n\}$/g, '')))
    .filter((word) => /^(?!PATH=|INIT_CWD=)[A-Z_][A-Z\d_]*=/.test(word));
  return [...Object.entries(env).map(([name, value]) => `${name}=${value}`), ...inScript].sort();
}

const isUnnamed = ({ name, script }: WorkflowStep) => script.trimStart().startsWith(name);

/** A step with no name goes by its first line, which says nothing of its checks if it only installs. */
const isNamedForInstall = (step: WorkflowStep) => isUnnamed(step) && isInstall(step.name);

function partName(step: WorkflowStep, part: StepPart): string {
  const goesByCommand = isNamedForInstall(step) || (isUnnamed(step) && !part.origin);
  return goesByCommand ? oneLine(part.command, 60) : `${step.name}: ${stepLabel(part)}`;
}
