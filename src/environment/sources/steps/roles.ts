import { posix } from 'node:path';
import { isInstall } from '../../../ecosystems/projects.ts';
import type { CheckKind } from '../../../ecosystems/shared/project.ts';
import { ASSIGNMENT, simpleCommands } from '../../../syntax/shell.ts';
import { commandRole, isDryRun, isTestCommand, kindsIn } from '../../commands.ts';

/**
 * What a statement of a workflow's step is for.
 * - `idle`: it prints, reports or tends the runner's machine, and nothing here depends on it.
 * - `system`, `install`, `download`: it fetches the system's packages, a language's packages, or anything else.
 * - `housekeeping`: it arranges files or variables for later steps.
 * - `wait`: it waits for a process in the background.
 * - `publish`, `container`, `online`, `browser`: it cannot run here.
 * - `measure`: a benchmark or a mutation run, which takes long and says nothing of one change.
 * - `messages`: it judges commit messages. The commit that is verified here is often not the one that is pushed.
 */
export type StatementRole =
  | 'idle'
  | 'system'
  | 'install'
  | 'download'
  | 'housekeeping'
  | 'wait'
  | 'publish'
  | 'container'
  | 'online'
  | 'browser'
  | 'measure'
  | 'messages'
  | 'check';

const LAUNCHER = /^(sudo|env|time|exec|nohup|-[\w-]+)$/;
/** Such an option of a launcher is followed by a name. */
const NAMES_USER = /^-[ug]$/;
const SYSTEM_INSTALL = /^(apt|apt-get|aptitude|dnf|yum|brew|apk|snap) (?:\S+ )*?(?:install|add) (.*)/;
const LOOPBACK = /localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]/;

/** Each is matched against a program with its arguments. The first role that any command of a statement has applies. */
const DECISIVE: [StatementRole, RegExp][] = [
  ['publish', /^(gh|aws|gcloud|gsutil|az|ssh|scp|kubectl|flyctl|heroku|netlify|vercel|surge) (?!build\b)/],
  ['publish', /^git (push|commit|tag)\b|^docker (login|push|tag)\b|^helm (push|install|upgrade)\b/],
  ['publish', /^(?!\S*(lint|check))\S+ (run )?(publish|deploy|upload)( |$)/],
  [
    'container',
    /^(docker|docker-compose|podman|buildah|kind|minikube) (?!(--)?version|info|ps|images|pull|logs|system|stop|rm|kill|.*\b(logs|down)\b)/,
  ],
  ['browser', /\b(playwright|cypress|browsers)(@\S+)? install/],
  ['online', /^(lychee|osv-scanner|trivy)( |$)|\blinkcheck\b/],
  [
    'measure',
    /^(\S+ )?(stryker|mutmut|codspeed|hyperfine|asv) |^(?!\S*(lint|check))\S+ (run )?(bench|benchmark|mutants)(\.\w+)?( -| \w+=|$)/,
  ],
  [
    'messages',
    /^((npx|bunx|\S+( exec| run| dlx)?)( -\S+)* )?(commitlint|gitlint|cz check|cog check)(?<!(add|install|i) \S+)( |$)/,
  ],
  ['system', SYSTEM_INSTALL],
];
/** A test runner's options that keep it to benchmarks. */
const ONLY_MEASURES = / (-m benchmarks?|--benchmark-only|--codspeed)( -|$)/;
const IDLE = [
  /^(echo|printf|:|true|exit|cat|ls|pwd|tree|which|whereis|type|whoami|id|uname|date|df|du|free|nproc|printenv|head|tail|wc|locale|lscpu|hash)( |$)/,
  /^(apt|apt-get|apt-key|add-apt-repository|dpkg|brew|dnf|yum|apk|systemctl|service|sysctl|update-alternatives|locale-gen|update-locale|swapon|usermod|chown|ldconfig|docker|docker-compose)( |$)/,
  /^git (submodule|lfs|config|fetch|remote|log|show|branch|rev-parse|describe)\b|^git status$/,
  /^(codecov|codacy-coverage|cc-test-reporter|sonar-scanner)( |$)/,
];
/** Programs that a runner's machine has, whatever the repository's language. */
const OF_MACHINE = /^(git|bash|cc|gcc|[cg]\+\+|clang(\+\+)?|ldd?|openssl|perl)(-\d+)?$/;
const HOUSEKEEPING =
  /^(mkdir|cp|mv|ln|touch|chmod|rm|tee|tar|unzip|patch|envsubst|mktemp|install)( |$)|^sed (.* )?-[a-zA-Z]*i|^git apply\b/;
/** Settings of Git without which tests cannot make repositories of their own. */
const SETS_UP_GIT = /^git config (?:set )?--global (--\S+ )?(user|init|protocol|commit|tag|pull|push)\.\S+ \S/i;
/** Prepares a service for the suite. */
const TENDS_DATABASE = /^(createuser|createdb|dropdb) /;
/** Each only passes text along, and says nothing of what a statement is for. */
const FILTER = /^(sed|awk|cut|tr|sort|jq|xargs|cd|export|for|case)( |$)/;
const TENDS_MACHINE = /\bsudo\b|\s\/(etc|usr|opt|var)\//;
const WAIT = /^sleep |\bwait-(on|for)/;
/** What a loop that waits for a server runs between its pauses. */
const PROBE =
  /^(curl|wget|nc|pg_isready|psql|mysql(admin)?|(redis|valkey)-cli|mongo(sh)?|grep|seq|timeout|break|continue|\[\[?|test)( |$)/;
/** It fails if a build has not made them. */
const LISTS_FILES = /^ls( -\w+)*( \w[\w./*-]*)+$/;
/** Matches a script that can end in failure on purpose. */
export const FAILS = /\bexit ("?\$|[1-9])/;
/** Matches a script that hands a value to its job's later steps. */
export const HANDS_ON = /GITHUB_(ENV|PATH|OUTPUT)\b/;
const SUBSTITUTION = /\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`/g;
const COMPARES = /^(\[\[?|test) /;

/** Each simple command as a program with its arguments, without what merely starts it. */
function commandLines(script: string): string[] {
  return simpleCommands(script).map((words) => {
    const texts = words.map(({ text }) => text);
    const start = texts.findIndex(
      (word, at) => !ASSIGNMENT.test(word) && !LAUNCHER.test(word) && !NAMES_USER.test(texts[at - 1] ?? ''),
    );
    const [program = ':', ...args] = start === -1 ? [] : texts.slice(start);
    // Arguments past these decide nothing, and the patterns stay quick on any input.
    return [posix.basename(program), ...args].join(' ').slice(0, 2000);
  });
}

/** What a statement is for. One that runs tests is a check, unless it also does what cannot be done here. */
export function findRole(script: string): StatementRole {
  const all = commandLines(script);
  const lines = all.filter((line) => !/^(echo|printf) /.test(line));
  const transfers = lines.filter((line) => /^(curl|wget|git clone) /.test(line) && !LOOPBACK.test(line));
  if (transfers.some(isUpload) || /<\(curl .{0,100}codecov/.test(script)) return 'publish';
  const decisive = DECISIVE.find(([role, pattern]) =>
    lines.some((line) => pattern.test(line) && !(role === 'publish' && isDryRun(line))),
  )?.[0];
  if (lines.some((line) => ONLY_MEASURES.test(line)) && lines.length === 1) return 'measure';
  if (isTestCommand(script) && decisive !== 'container') return 'check';
  if (decisive) return decisive;
  if (isInstall(script)) return 'install';
  const known = commandRole(script);
  if (known) return ({ publishes: 'publish', reports: 'idle', online: 'online' } as const)[known];
  if (transfers.length > 0) return /apt-key|keyrings|sources\.list/.test(script) ? 'idle' : 'download';

  const writes = /(?<![\d&])>(?![>&]|\s*\/dev\/|\s*"?\$\{?GITHUB_STEP_SUMMARY)/.test(script);
  if (HANDS_ON.test(script) && !FAILS.test(script) && onlyArranges(script)) return 'housekeeping';
  const active = lines.filter((line) => !isIdleLine(line) && !isConstantTest(line, script));
  if ((!writes && LISTS_FILES.test(script)) || /\bexit "?\$/.test(script)) return 'check';
  if (active.length === 0) return writes && !TENDS_MACHINE.test(script) ? 'housekeeping' : 'idle';
  const telling = active.filter((line) => !FILTER.test(line) || HOUSEKEEPING.test(line));
  if (telling.length > 0 && telling.every((line) => HOUSEKEEPING.test(line))) {
    return TENDS_MACHINE.test(script) ? 'idle' : 'housekeeping';
  }
  if (active.every((line) => TENDS_DATABASE.test(line) || SETS_UP_GIT.test(line))) return 'housekeeping';
  const waits = telling.some((line) => WAIT.test(line)) && telling.every((line) => WAIT.test(line) || PROBE.test(line));
  return waits ? 'wait' : 'check';
}

const isIdleLine = (line: string) =>
  (IDLE.some((pattern) => pattern.test(line)) && !SETS_UP_GIT.test(line)) || describesTool(line);

/** Whether a script starts no program that could judge the code, other than to get a value from it. */
function onlyArranges(script: string): boolean {
  return commandLines(script.replace(SUBSTITUTION, 'value')).every(
    (line) => isIdleLine(line) || [FILTER, HOUSEKEEPING, SETS_UP_GIT, COMPARES].some((pattern) => pattern.test(line)),
  );
}

/** Whether a script reads a variable that is not one of GitHub's own, or the output of a command. */
export const readsVariable = (script: string): boolean => /\$(?!\{?GITHUB_)[({?\w]|`/.test(script);

/** Asking the repository's own program for its version shows that it starts, and so is a check. */
function describesTool(line: string): boolean {
  const [, program] =
    /^(\S+) (?:-m pip |pip )?(?:--?version|-[vV]|version|env|info|list|freeze|show)$/.exec(line) ?? [];
  return program !== undefined && (kindsIn(line).length > 0 || OF_MACHINE.test(program));
}

function isUpload(line: string): boolean {
  return / (-d|-F|-T|--data\S*|--form|--json|--upload-file|--post-\S+|(-X|--request) ?(POST|PUT|PATCH|DELETE))( |$)/.test(
    line,
  );
}

/** A comparison that looks at no file and runs nothing, as in a job that only gathers the results of others. */
function isConstantTest(line: string, script: string): boolean {
  return COMPARES.test(line) && !/ -[defrsx] /.test(line) && !readsVariable(script);
}

/** The packages that a script asks the system's package manager for. */
export function systemInstalls(script: string): string[] {
  return commandLines(script).flatMap((line) =>
    (SYSTEM_INSTALL.exec(line)?.[2] ?? '').split(' ').filter((word) => /^[a-z][\w.+@=-]*$/.test(word)),
  );
}

/** Whether a script looks at what earlier steps changed in the checkout, as a check of generated files does. */
export const inspectsEdits = (script: string): boolean =>
  /\bgit (--no-pager )?(diff|status|ls-files|add)\b/.test(script);

/** Whether a step's name or command says that it drives a browser. A script that is no suite may only check a bundle for one. */
export const needsBrowser = (text: string, kind: CheckKind | undefined): boolean =>
  ((kind === 'test' || kind === 'other') && /e2e|end.to.end|playwright|cypress/i.test(text)) ||
  (kind === 'test' && /browser|storybook/i.test(text));
