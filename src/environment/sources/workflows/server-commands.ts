import { posix } from 'node:path';
import { joinPath } from '../../../ecosystems/shared/folders.ts';
import { splitAssignment, startedServices } from '../compose.ts';
import { defaultComposeFiles } from '../compose-files.ts';
import type { WorkflowPlace, WorkflowService, WorkflowStep } from './jobs.ts';
import type { WorkflowFiles } from './workflow-files.ts';

/** The options of `docker run` that take no value. */
const SWITCH = /^(-[dit]+|-P|--(detach|rm|init|interactive|tty|privileged|publish-all|read-only))$/;
const SERVER = /^(postgres|mysql|mariadb|redis|valkey|mongo)/;
/** The account of the MySQL on GitHub's runners. */
const RUNNER_ENV = { MYSQL_ROOT_PASSWORD: 'root' };

const COMPOSE_UP = /^(docker|podman)[ -]compose (.* )?up\b/;
const DOCKER_RUN = /^(docker|podman) run /;
const IN_BACKGROUND = /^(-[it]*d[itp]*|--detach|--wait)$/;
const IN_WORKSPACE = /^\$\{?GITHUB_WORKSPACE\}?\//;

/** Where a command starts. */
type Context = Pick<WorkflowStep, 'cwd' | 'env'>;

/** Whether a command starts containers and leaves them running. */
export const startsInBackground = (argv: string[]): boolean =>
  [COMPOSE_UP, DOCKER_RUN].some((one) => one.test(argv.join(' '))) && argv.some((arg) => IN_BACKGROUND.test(arg));

/** The servers that a command starts in the background, by Docker or by the system. Nothing for any other command. */
export function serversStartedBy(
  argv: string[],
  context: Context,
  files: WorkflowFiles,
  place: WorkflowPlace,
): WorkflowService[] | undefined {
  const line = argv.join(' ');
  if (COMPOSE_UP.test(line)) return composeUp(argv, context, files);
  if (DOCKER_RUN.test(line)) return dockerRun(argv.slice(2), place);
  const [, unit = /^pg_ctlcluster .*start/.test(line) ? 'postgres' : ''] =
    /^(?:systemctl (?:re)?start |systemctl enable --now |(?:service |\/etc\/init\.d\/)(?=\S+ (?:re)?start))(\S+)/.exec(
      line,
    ) ?? [];
  const [name] = SERVER.exec(unit) ?? [];
  if (name) return [{ name, image: name, env: name === 'mysql' ? RUNNER_ENV : {}, ports: [], ...place }];
  const [, cache] = /^(redis|valkey)-server(?! (-v|--version))( |$)/.exec(line) ?? [];
  if (!cache) return undefined;
  const port = /--port (\d+)/.exec(line)?.[1] ?? '6379';
  return [{ name: cache, image: cache, env: {}, ports: [`${port}:${port}`], command: argv, ...place }];
}

function dockerRun(args: string[], place: WorkflowPlace): WorkflowService[] | undefined {
  const options: [name: string, value: string][] = [];
  let index = 0;
  for (let arg = args[0]; arg?.startsWith('-'); arg = args[++index]) {
    const hasValue = SWITCH.test(arg) || /^--[\w-]+=/.test(arg);
    if (/^-[ep]./.test(arg)) options.push([arg.slice(0, 2), arg.slice(2).replace(/^=/, '')]);
    else options.push(hasValue ? splitAssignment(arg) : [arg, args[++index] ?? '']);
  }
  const values = (name: RegExp) => options.flatMap(([option, value]) => (name.test(option) ? value : []));
  const [image = '', ...command] = args.slice(index);
  const ports = values(/^(-[dit]*p|--publish)$/);
  const isDetached = values(/^(-[it]*d[itp]*|--detach)$/).length > 0;
  if (!isDetached && ports.length === 0) return undefined;
  const [name = posix.basename(image).replace(/[:@].*/s, '')] = values(/^--name$/);
  return [
    { name, image, env: Object.fromEntries(values(/^(-e|--env)$/).map(splitAssignment)), ports, command, ...place },
  ];
}

function composeUp(argv: string[], { cwd, env }: Context, files: WorkflowFiles): WorkflowService[] | undefined {
  const up = argv.indexOf('up');
  const rest = argv.slice(up + 1);
  if (!rest.some((arg) => IN_BACKGROUND.test(arg))) return undefined;
  const options = argv.slice(0, up).flatMap((arg) => (/^--[\w-]+=/.test(arg) ? splitAssignment(arg) : arg));
  const values = (name: RegExp) => options.filter((_, index) => name.test(options[index - 1] ?? ''));
  const locate = (path: string) =>
    IN_WORKSPACE.test(path) ? joinPath(path.replace(IN_WORKSPACE, '')) : joinPath(cwd, path);
  const [given, [folder = ''], [envFile]] = [
    values(/^(-f|--file)$/),
    values(/^--project-directory$/),
    values(/^--env-file$/),
  ];
  const named = given.length > 0 ? given : (env.COMPOSE_FILE?.split(':') ?? []);
  const paths =
    named.length > 0 ? named.map(locate).filter((path) => files.has(path)) : defaultComposeFiles(files, locate(folder));
  const project = files.compose.project(paths, envFile && locate(envFile));
  const started = startedServices(project, rest);
  const chosen = project.filter(({ name }) => rest.includes(name));
  const built = (chosen.length > 0 ? chosen : project).flatMap(({ dependsOn, isBuilt, ...service }) =>
    isBuilt && !service.image ? { ...service, isBuilt } : [],
  );
  return started.length > 0 ? [...started, ...built] : undefined;
}
