import type { ServiceDeclaration } from '../../config/services.ts';
import { splitWords } from '../../ecosystems/shared/actions.ts';
import type { Origin } from '../../text/origin.ts';
import { quote } from '../../text/quote.ts';
import type { RunnableService } from '../services.ts';
import type { WorkflowService } from '../sources/workflows/jobs.ts';
import { mongodb } from './mongodb.ts';
import { mysql } from './mysql.ts';
import { postgresql } from './postgresql.ts';
import { redis, valkey } from './redis.ts';
import type { ServerKind } from './server.ts';

const SERVERS = [postgresql, mysql, redis, valkey, mongodb];
/** A first start makes the server's files, which takes long on a busy machine. */
const TIMEOUT_SECONDS = 180;
const MAX_SERVICES = 12;
const MAX_ARGUMENTS = 200;

/** A service, with what must be provided for it. */
export interface ProvidedService extends RunnableService {
  /** The programs that `run` and `ready` call. */
  toolchains?: { name: string; version?: string | undefined; from?: Origin | undefined }[];
  /** The names by which tests may reach it, for `SandboxCommand.hostNames`. */
  hostNames?: string[];
  /** As an item of `services:` in the configuration. */
  written?: Partial<ServiceDeclaration>;
  from?: Origin | undefined;
}

/** A service that is not provided, or not in full. */
export interface UnavailableService {
  name: string;
  /** Follows the name in a sentence. */
  reason: string;
  from?: Origin | undefined;
}

/** The last part of an image's name, its tag, and the kind of server that it holds. */
export function identify(reference: string): { image: string; tag: string; kind: ServerKind | undefined } {
  const [image = '', tag = ''] = (reference.split('@')[0] ?? '').split('/').at(-1)?.split(':') ?? [];
  const isTool = /exporter|admin|backup|rest$/.test(image);
  return { image, tag, kind: isTool ? undefined : SERVERS.find(({ images }) => images.test(image)) };
}

/** The port that the server has outside its container, and the one inside. */
function portsFor(kind: ServerKind, ports: string[]): { outer: number; inner: number } {
  const pairs = ports.flatMap((port) => {
    const [inner = 0, outer] = port
      .replace(/\/tcp$/, '')
      .split(':')
      .map(Number)
      .reverse();
    const pair = { outer: outer || inner, inner };
    return Object.values(pair).every((one) => Number.isInteger(one) && one >= 1024 && one < 65_536) ? pair : [];
  });
  return pairs.find(({ inner }) => inner === kind.port) ?? pairs[0] ?? { outer: kind.port, inner: kind.port };
}

/** An image's `command` without the shell around it and the server's name. */
function serverArguments(command: string[]): string[] {
  const words = /sh$/.test(command[0] ?? '') && command[1] === '-c' ? splitWords(command[2] ?? '') : command;
  const first = words.findIndex((word) => word.startsWith('-'));
  return first < 0 ? [] : words.slice(first, first + MAX_ARGUMENTS);
}

/**
 * Each check is a command of its own, so the files last as long as the checkout, for the job's later steps. A command that
 * runs at the same time as another gets an empty server.
 */
const prelude = (folder: string) => `set -e; trap : TERM
data="$HOME/.services/\${GITHUB_JOB:-default}/"${quote(folder)}; mkdir -p "$data"
exec 9>"$data.lock"; flock -n 9 || data=$(mktemp -d)`;

/** Tests that run in a container reach the server by its name and inner port, and others by the outer one. */
const relay = (from: number, to: number) =>
  `socat TCP4-LISTEN:${from},bind=127.0.0.1,fork,reuseaddr TCP4:127.0.0.1:${to} 9>&- &`;

/** Turns what the configuration, a job or a Compose file declares into commands that need no Docker. */
export function resolveServices(declared: (ServiceDeclaration | WorkflowService)[]): {
  services: ProvidedService[];
  unavailable: UnavailableService[];
} {
  const services: ProvidedService[] = [];
  const unavailable: UnavailableService[] = [];
  const identified = declared.map((service) => {
    const { kind, ...parts } = identify(service.image ?? '');
    return { service, ...parts, server: kind && { kind, ...portsFor(kind, service.ports ?? []) } };
  });
  const published = new Set(identified.map(({ server }) => server?.outer));
  const owners = new Map<number, string>();
  for (const { service, image, tag, server } of identified) {
    const from = 'file' in service ? { path: service.file, line: service.line } : undefined;
    const { name = image, env = {}, ports = [], command = [] } = service;
    const refuse = (reason: string) => unavailable.push({ name, reason, from });
    const owner = server && owners.get(server.outer);
    if ('file' in service && !service.image && service.isBuilt)
      refuse('is built from a Dockerfile, which needs Docker');
    else if (!service.image) {
      const { run = '', ready = '', timeout } = service as ServiceDeclaration;
      services.push({ name, run, ready, timeout, written: { name, run, ready, timeout } });
    } else if (!server) {
      refuse(
        `needs the image ${service.image}, and only PostgreSQL, MySQL, MariaDB, Redis, Valkey and MongoDB are provided`,
      );
    } else if (owner !== undefined) {
      if (owner !== name) refuse(`needs port ${server.outer}, which the service ${owner} has`);
    } else if (services.length >= MAX_SERVICES) refuse(`is past the limit of ${MAX_SERVICES} services`);
    else {
      const { kind, outer, inner } = server;
      const isRelayed = !published.has(inner) && !owners.has(inner);
      for (const port of isRelayed ? [outer, inner] : [outer]) owners.set(port, name);
      const { run, ...rest } = kind.commands({
        image: service.image,
        port: outer,
        env,
        args: serverArguments(command),
      });
      const lacking = kind.lacks?.(image);
      if (lacking) refuse(`runs without ${lacking}`);
      services.push({
        name,
        run: [prelude(`${image}-${outer}`), isRelayed ? relay(inner, outer) : '', run].join('\n'),
        ...rest,
        timeout: Math.max(TIMEOUT_SECONDS, 'timeout' in service ? service.timeout : 0),
        image: service.image,
        toolchains: [{ name: kind.toolchain, version: kind.version(tag, image), from }],
        hostNames: [name],
        written: {
          name,
          image: service.image,
          ...(Object.keys(env).length > 0 && { env }),
          ...(ports.length > 0 && { ports: [`${outer}:${inner}`] }),
          ...(command.length > 0 && { command }),
        },
        from,
      });
    }
  }
  return { services, unavailable };
}
