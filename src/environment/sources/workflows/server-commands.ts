import { posix } from 'node:path';
import { DEFAULT_COMPOSE_NAMES, splitAssignment } from '../compose.ts';
import type { WorkflowPlace, WorkflowService } from './jobs.ts';
import type { WorkflowFiles } from './workflow-files.ts';

/** The options of `docker run` that take no value. */
const SWITCH = /^(-[dit]+|-P|--(detach|rm|init|interactive|tty|privileged|publish-all|read-only))$/;
const SERVER = /^(postgres|mysql|mariadb|redis|valkey|mongo)/;
/** The account of the MySQL on GitHub's runners. */
const RUNNER_ENV = { MYSQL_ROOT_PASSWORD: 'root' };

/** The servers that a command starts in the background, by Docker or by the system. Nothing for any other command. */
export function serversStartedBy(
  argv: string[],
  cwd: string,
  files: WorkflowFiles,
  place: WorkflowPlace,
): WorkflowService[] | undefined {
  const line = argv.join(' ');
  if (/^(docker|podman)[ -]compose (.* )?up\b/.test(line)) return composeUp(argv, cwd, files);
  if (/^(docker|podman) run /.test(line)) return dockerRun(argv.slice(2), place);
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

function composeUp(argv: string[], cwd: string, files: WorkflowFiles): WorkflowService[] | undefined {
  const up = argv.indexOf('up');
  const rest = argv.slice(up + 1);
  if (!rest.some((arg) => /^(-d|--detach|--wait)$/.test(arg))) return undefined;
  const named = argv.slice(0, up).filter((_, index) => /^(-f|--file)$/.test(argv[index - 1] ?? ''));
  const inTree = (names: string[]) => names.map((name) => posix.join(cwd, name)).filter((path) => files.has(path));
  const paths = named.length > 0 ? inTree([...new Set(named)].slice(0, 3)) : inTree(DEFAULT_COMPOSE_NAMES).slice(0, 1);
  const all = paths.flatMap(files.compose);
  const chosen = all.filter(({ name }) => rest.includes(name));
  return all.length === 0 ? undefined : chosen.length > 0 ? chosen : all;
}
