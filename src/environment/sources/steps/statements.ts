import { changeFolder, joinPath } from '../../../ecosystems/shared/folders.ts';
import type { Step } from '../../../ecosystems/shared/project.ts';
import { ASSIGNMENT, isSimple, shellWords, splitStatements, unquote } from '../../../syntax/shell.ts';
import { quote } from '../../../text/quote.ts';
import type { WorkflowStep } from '../workflows/jobs.ts';
import { seemsToCheck } from '../workflows/scripts.ts';
import { findRole, type StatementRole } from './roles.ts';

/** A longer script is a program, and runs whole. */
const MAX_STATEMENTS = 60;

/** A part of a workflow's step that can run on its own. */
export interface StepPart extends Step {
  role: StatementRole | 'background';
}

/** Settings of the shell that can be made again in front of each later statement. */
const REPEATABLE = /^(set -|shopt |ulimit |umask |unset |(source|\.) |(function )?[\w-]+ ?\(\) ?\{)/;
/** From such a statement on, a script's statements depend on each other. */
const ENTANGLING =
  /^(cd|pushd|popd|set|trap|eval|exec|read|declare|local|readonly|alias|wait|kill)(\s|$)|\$[?!]|\bexit( 0)?\s*($|;)|(^|[\s;])[A-Za-z_]\w*\+?=\(/m;
/** Set-up puts the project's environment on PATH itself. */
const ACTIVATES = /^(source|\.) \S*\/activate"?$/;

/**
 * Takes a step's script apart, so that its installs can be cached and each of its checks judged. Package scripts are written
 * out by `expand`. Statements that share more than a folder and plain variables stay together.
 */
export function splitStep({ script, shell, cwd }: WorkflowStep, expand: (script: string) => Step[]): StepPart[] {
  let context = { cwd, prelude: changeFolder('', cwd) };
  if (!/^(\S*\/)?(ba)?sh\b/.test(shell)) return [{ ...context, role: 'check', command: inOtherShell(shell, script) }];
  const options = `set -e${/pipefail/.test(shell) ? 'o pipefail' : ''}`;
  const toParts = (command: string): StepPart[] => {
    const [inner, ...rest] = isSimple(command) ? expand(`cd ${quote(`./${context.cwd}`)} && ${command}`) : [];
    if (!inner?.origin) {
      const prelude = /[\n;|]/.test(command) ? [...context.prelude, options] : context.prelude;
      return [{ cwd: context.cwd, prelude, command, role: findRole(command) }];
    }
    // Each prelude starts with the change of folder above, for which the step has its own.
    return [inner, ...rest].map((step) => ({
      ...step,
      prelude: [...context.prelude, ...step.prelude.slice(1)],
      role: findRole(step.command),
    }));
  };

  const statements = splitStatements(script);
  if (!statements || statements.length > MAX_STATEMENTS) return toParts(script.trim());
  const parts: StepPart[] = [];
  const folders: string[] = [];
  for (const [index, { text, isBackground }] of statements.entries()) {
    const [program, ...args] = isSimple(text) ? shellWords(text) : [];
    const isMove = program === 'cd' || program === 'pushd';
    const isReturn = program === 'popd' || (program === 'cd' && args[0] === '-');
    const folder = isReturn ? folders.pop() : isMove ? plainFolder(context.cwd, args) : undefined;
    if (folder !== undefined) {
      if (!isReturn) folders.push(context.cwd);
      context = { cwd: folder, prelude: [...context.prelude, ...changeFolder(context.cwd, folder)] };
    } else if (ACTIVATES.test(text)) continue;
    else if (isRepeatable(text)) context = { ...context, prelude: [...context.prelude, `{ ${text}\n}`] };
    else if (ENTANGLING.test(text) || setsVariable(text) || statements[index + 1]?.text.match(/\$[?!]/)) {
      const rest = statements.slice(index).map(({ text, isBackground }) => (isBackground ? `${text} &` : text));
      const apart = rest.filter((one) => findRole(one) === 'system');
      const together = rest.filter((one) => !apart.includes(one) && !ACTIVATES.test(one));
      const whole = toParts(together.join('\n')).flatMap((part) => withInnerChecks(part, together));
      return [...parts, ...apart.flatMap(toParts), ...whole];
    } else if (isBackground) parts.push({ ...context, command: text, role: 'background' });
    else parts.push(...toParts(text.replace(/^sudo (-[EH] )*(?!-)/, (sudo) => (keepsSudo(text) ? sudo : ''))));
  }
  return parts;
}

/** A script that judges the code is a check, though it also waits or hands a value on. If it downloads too, its check is named. */
function withInnerChecks(part: StepPart, statements: string[]): StepPart[] {
  const checks = statements.filter((one) => !setsVariable(one) && !ENTANGLING.test(one) && findRole(one) === 'check');
  if (part.role === 'wait' || (part.role === 'housekeeping' && checks.length > 0)) return [{ ...part, role: 'check' }];
  const hidesCheck = part.role === 'download' && checks.some((one) => seemsToCheck('', one));
  return hidesCheck ? [part, { ...part, role: 'online' }] : [part];
}

/** Housekeeping that needs root is about the runner's machine, which its role shows only while the word is there. */
const keepsSudo = (command: string): boolean => findRole(command) === 'idle';

function isRepeatable(statement: string): boolean {
  return (
    REPEATABLE.test(statement) || (setsVariable(statement) && !/\$\((?!pwd\)|nproc\))|`|\$[?!]|[;&|\n]/.test(statement))
  );
}

function setsVariable(statement: string): boolean {
  const words = shellWords(statement.replace(/\$\(.*\)/s, ''));
  return words[0] === 'export' || (words.length > 0 && words.every((word) => ASSIGNMENT.test(word)));
}

/** Nothing unless the words plainly name one folder inside the checkout. */
function plainFolder(cwd: string, words: string[]): string | undefined {
  const [word = ''] = words.map(unquote);
  const fromRoot = /^\$\{?GITHUB_WORKSPACE\}?(\/.*)?$/.exec(word);
  const path = fromRoot ? `.${fromRoot[1] ?? ''}` : word;
  if (words.length !== 1 || /[$*?~[]|^[-/]/.test(path)) return undefined;
  const folder = joinPath(fromRoot ? '' : cwd, path);
  return folder.startsWith('..') ? undefined : folder;
}

function inOtherShell(shell: string, script: string): string {
  return `step=$(mktemp) && printf %s ${quote(script)} > "$step" && ${shell.replace('{0}', '"$step"')}`;
}
