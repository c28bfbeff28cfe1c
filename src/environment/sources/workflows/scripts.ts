import { ASSIGNMENT, simpleCommands, splitStatements } from '../../../syntax/shell.ts';
import { commandRole, isDryRun, isTestCommand, toArgv } from '../../commands.ts';
import { findRole, readsVariable } from '../steps/roles.ts';
import type { LeftOut, WorkflowService } from './jobs.ts';

/** Why a step cannot run here. */
export type StepObstacle = Pick<LeftOut, 'cause' | 'reason'>;

/** Commands of no one language that publish or deploy. */
const DEPLOYS = [
  /^(git push|docker (push|login)|gh release (create|upload|edit|delete)|kubectl (apply|rollout|set)|helm (push|upgrade)|(terraform|tofu) apply)\b/,
  /^(aws|gcloud|gsutil|az|heroku|fly|flyctl|ssh|scp) /,
  /^(\w+ )?(\S*\/)?(deploy|publish)(?![\w-]*(check|test|dry|lint|valid))[\w-]*\.(sh|[cm]?[jt]s|py|rb)\b/,
  /^(make|just|task|\w+ run) (\w+[:_-])?(?<!(check|test|lint).)(deploy|publish)(?![:_-](check|test|dry))\b/,
];
/** Commands that send results elsewhere or look after containers. The rest of their step does not depend on them. */
const HOUSEKEEPING =
  /^(codecov(cli)?|(go|php-)?coveralls|goveralls|cc-test-reporter)\b|^(bash|sh|curl) .*codecov\.io|^docker([ -]compose( -\S+ \S+)*)? (ps|logs|stop|rm|down|pull|info|version|--version|images|inspect|network)\b|^(systemctl (status|stop|enable)|service \S+ (status|stop))\b/;
/** A server's client that is run in the server's container. Here it is on PATH. */
export const CLIENT = /^(psql|pg_isready|createdb|createuser|mysql|mysqladmin|mariadb|(redis|valkey)-cli)$/;
const IDLE = /^(true|:|echo|printf|sleep|exit|set|\[\[?|test)$/;
const CHECK_WORDS =
  /test|spec\b|lint|check(?!out)|\bfmt|format|\btypes?\b|\bvet\b|audit|verif|validat|analy[sz]|scan|typos|spell|e2e|deny|smoke|dry.?run/i;
/** How the name of a step starts that prepares a machine or tells someone of a result. */
const CHORE =
  /^(set ?-?up|install|(up|down)load|log ?in|configure|restore|save|notify|report|comment|post|send|trigger|(add )?label|deploy|publish|release|push)/i;
const INSTALLS = /\b(install|sync|download|fetch|restore)\b|^\w+ (ci|i)\b|^\w*yarn( +-.*)?$/m;

/** Whether a step's name or its script suggests that it judges the code. */
export const seemsToCheck = (name: string, script = ''): boolean =>
  isTestCommand(script) ||
  (CHECK_WORDS.test(`${name} ${script}`) && !/^(set ?-?up|install|upload|download)/i.test(name));

/** Whether a step may judge the code. Any program of the repository may, unless the step's name says otherwise. */
export const mayCheck = (name: string, script: string): boolean =>
  seemsToCheck(name, script) || (!CHORE.test(name) && /^(check|container|online)$/.test(findRole(script)));

/** The same for an action that is not known, going by its name and its step's. */
export const mayBeCheckAction = (name: string, action: string): boolean =>
  !/setup|install|\/(init|autobuild|upload-)/i.test(action) &&
  (seemsToCheck(`${name} ${action}`) ||
    !(CHORE.test(name) || /label|comment|notif|badge|assign|approve|token|script|version|meta|env/i.test(action)));

/** Whether a script installs dependencies, for which a secret is most often optional. */
export const onlyInstalls = (script: string): boolean => INSTALLS.test(script) && !isTestCommand(script);

/** Whether a script only prints, waits or exits, and so has nothing to do with the code. One that exits by a variable may have. */
export const isIdle = (script: string): boolean =>
  !/>|\$\(|`| -[a-z] /.test(script) &&
  !(readsVariable(script) && /\bexit "?\$|(^|\s)(\[\[?|test) /.test(script)) &&
  simpleCommands(script).every(([program]) => IDLE.test(program?.text ?? ''));

/** A script as far as it can run here. */
interface AdaptedScript {
  script: string;
  services: WorkflowService[];
  /** Why the rest of it cannot. */
  obstacle?: StepObstacle;
}

/**
 * A script as it can run here, and the servers that it would have started. A command that starts a server or only
 * reports becomes `true`, and so does one that publishes after tests. Of a script that cannot run to its end, only
 * the checks ahead of the obstacle are kept.
 */
export function adaptScript(
  script: string,
  serversStartedBy: (argv: string[]) => WorkflowService[] | undefined,
): AdaptedScript {
  const services: WorkflowService[] = [];
  let [adapted, position] = ['', 0];
  let hasTests: boolean | undefined;
  for (const words of simpleCommands(script)) {
    const [first, last] = [words[0], words.at(-1)];
    if (!first || !last || first.start < position) continue;
    const own = words.slice(
      Math.max(
        0,
        words.findIndex(({ text }) => !/^(sudo|nohup|-.*)$/.test(text) && !ASSIGNMENT.test(text)),
      ),
    );
    const argv = own.map(({ text }) => text);
    const command = own.map(({ raw }) => raw).join(' ');
    const line = toArgv(command).join(' ');
    const stop = (obstacle: StepObstacle): AdaptedScript => {
      const start = (adapted + script.slice(position, first.start)).trimEnd().replace(/&&\s*\\?$/, '');
      const isKept = mayCheck('', start) && splitStatements(start) !== undefined;
      return isKept ? { script: start, services, obstacle } : { script: '', services: [], obstacle };
    };
    const started = serversStartedBy(argv);
    const client = /^docker([ -]compose)? exec /.test(line)
      ? own.find(({ text }, index) => index > 2 && CLIENT.test(text) && !CLIENT.test(argv[index + 1] ?? ''))
      : undefined;
    const deploys =
      (commandRole(command) === 'publishes' || DEPLOYS.some((one) => one.test(line) || one.test(argv.join(' ')))) &&
      !isDryRun(line) &&
      !line.includes('--version');
    if (deploys) hasTests ??= isTestCommand(script);
    if (deploys && !hasTests) return stop({ cause: 'deploys', reason: 'deploys or publishes' });
    if (started || client || deploys || HOUSEKEEPING.test(line)) {
      services.push(...(started ?? []));
      adapted += script.slice(position, first.start) + (client ? '' : 'true');
      position = client?.start ?? last.start + last.raw.length;
    } else if (/^(docker|docker-compose|podman) /.test(line))
      return stop({ cause: 'container', reason: 'needs Docker' });
    else if (/^gh /.test(line)) return stop({ cause: 'secret', reason: 'needs the secret GITHUB_TOKEN' });
  }
  return { script: adapted + script.slice(position), services };
}

/**
 * The names that a script writes to `$GITHUB_ENV` or `$GITHUB_OUTPUT`, each with its value if the script always writes
 * that plain text.
 */
export function writtenTo(file: 'GITHUB_ENV' | 'GITHUB_OUTPUT', script: string): Map<string, string | undefined> {
  if (!script.includes(file)) return new Map();
  const commands = simpleCommands(script);
  const isStraight = !/\b(if|case|for|while)\s|\|\||&&|\(\)/.test(script);
  const redirection = new RegExp(`^ *>> *"?\\$\\{?${file}\\b`);
  return new Map(
    commands.flatMap(([program, word, ...more]): [string, string | undefined][] => {
      const [, name, value] = /^([A-Za-z_][\w-]*)(?:=(.*)$|<<)/s.exec(word?.text ?? '') ?? [];
      if (!word || !name || !/^(echo|printf)$/.test(program?.text ?? '')) return [];
      const after =
        script
          .slice(word.start + word.raw.length)
          .slice(0, 200)
          .split('\n')[0] ?? '';
      if (more.length === 0 && after.includes('>') && !after.includes(file)) return [];
      const isPlain = /^'[^']*'$|^[^$`~*?]*$/.test(word.raw) && program?.text === 'echo' && more.length === 0;
      return [[name, isStraight && isPlain && redirection.test(after) ? value : undefined]];
    }),
  );
}
