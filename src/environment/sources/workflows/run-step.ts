import { posix } from 'node:path';
import type { WorkflowStep } from './jobs.ts';
import {
  forDisplay,
  isKnown,
  namesIn,
  placeholder,
  toScript,
  toWord,
  WORKSPACE,
  withoutSecrets,
} from './placeholders.ts';
import { onlyInstalls, type StepObstacle } from './scripts.ts';

/** A step with its expressions evaluated. Its texts may hold placeholders. */
export interface DraftStep {
  script: string;
  shell: string;
  cwd: string;
  /** The workflow's and the job's variables, and those that earlier steps wrote. */
  inheritedEnv: Record<string, string>;
  ownEnv: Record<string, string>;
}

const SHELLS = new Map([
  ['', 'bash -e {0}'],
  ['bash', 'bash --noprofile --norc -eo pipefail {0}'],
  ['sh', 'sh -e {0}'],
  ['python', 'python {0}'],
]);
/** Secrets for caches, rate limits and reports, without which a check gives the same result. */
const OPTIONAL_SECRET =
  /GITHUB_TOKEN|^GH_|CODECOV|COVERALLS|TURBO|^NX_|CACHE|DEVELOCITY|GRADLE_|DATADOG|^DD_|BUILDKITE|RECORD_KEY/i;

/** The command line that GitHub runs for a `shell`. */
export const shellCommand = (shell: string): string => SHELLS.get(shell) ?? shell;

/** A path as seen from the checkout, which a job may have put in the folder `root`. Nothing if it lies outside. */
export function inCheckout(path: string, root: string): string | undefined {
  const local = path.startsWith(WORKSPACE) ? `.${path.slice(WORKSPACE.length)}` : path;
  if (!isKnown(local) || /^[/~$]/.test(local)) return undefined;
  const relative = posix.relative(`/top/workspace/${root}`, posix.join('/top/workspace', local));
  return /^\.\.(\/|$)/.test(relative) ? undefined : relative;
}

function neededSecret({ script, inheritedEnv, ownEnv }: DraftStep): string | undefined {
  if (onlyInstalls(script)) return undefined;
  const read = new Set(script.match(/(?<=\$\{?)\w+(?![\w]|:?-)/g));
  const values = Object.entries({ ...inheritedEnv, ...ownEnv }).flatMap(([name, value]) =>
    read.has(name) || Object.hasOwn(ownEnv, name) ? value : [],
  );
  const inEnv = values.flatMap((value) => namesIn(value, 'secret')).filter((name) => !OPTIONAL_SECRET.test(name));
  return [...namesIn(script, 'secret'), ...inEnv][0];
}

/** A step that starts outside the checkout and first goes into it, as one that starts there. */
function enteringCheckout(draft: DraftStep, root: string): DraftStep {
  const [whole, folder = ''] = /^\s*cd ["']?([\w./-]+)["']? *(?:&&|;|\n)\s*/.exec(draft.script) ?? [];
  if (!whole || inCheckout(draft.cwd, root) !== undefined) return draft;
  return { ...draft, cwd: posix.join(draft.cwd, folder), script: draft.script.slice(whole.length) };
}

/** What is left of a step once its placeholders are variables, or why it cannot run without their values. */
export function finishStep(
  written: DraftStep,
  root: string,
): Pick<WorkflowStep, 'script' | 'shell' | 'cwd' | 'env' | 'lateEnv' | 'secrets'> | StepObstacle {
  const draft = enteringCheckout(written, root);
  const shell = shellCommand(draft.shell);
  if (!shell.includes('{0}') || !isKnown(shell) || /^(pwsh|powershell|cmd)\b/.test(shell)) {
    return { cause: 'platform', reason: `needs the shell ${forDisplay(shell)}` };
  }
  const secret = neededSecret(draft);
  if (secret) return { cause: 'secret', reason: `needs the secret ${secret}` };

  const variables = Object.entries({ ...draft.inheritedEnv, ...draft.ownEnv }).filter(([name]) =>
    /^[A-Za-z_]\w*$/.test(name),
  );
  const read = new Set(draft.script.match(/(?<=\$\{?)\w+(?![\w]|:?-)/g));
  const used = [draft.script, draft.cwd, ...variables.flatMap(([name, value]) => (read.has(name) ? value : []))];
  const late = /^\S*\b(ba|z)?sh\b/.test(shell) ? [] : namesIn(draft.script, 'late');
  const [missing] = [...used.flatMap((text) => namesIn(text, 'unknown', 'ordinary')), ...late];
  if (missing) return { cause: 'expression', reason: `uses ${missing}, which only GitHub knows` };
  const cwd = inCheckout(draft.cwd, root);
  if (cwd === undefined)
    return { cause: 'expression', reason: `runs in "${forDisplay(draft.cwd) || '.'}", outside the checkout` };

  const set = variables
    .filter(
      ([name, value]) => namesIn(value, 'unknown', 'ordinary').length === 0 && value !== placeholder('late', name),
    )
    .map(([name, value]) => [name, withoutSecrets(value)] as const);
  return {
    script: toScript(draft.script),
    shell,
    cwd,
    env: Object.fromEntries(set.filter(([, value]) => isKnown(value))),
    lateEnv: Object.fromEntries(set.flatMap(([name, value]) => (isKnown(value) ? [] : [[name, toWord(value)]]))),
    secrets: [...new Set(variables.flatMap(([, value]) => namesIn(value, 'secret')))],
  };
}
