// Reads what Compose would start: several files, with what they include and extend.
import { parseEnv } from 'node:util';
import { isMap, isScalar } from 'yaml';
import { z } from 'zod';
import { splitWords } from '../../ecosystems/shared/actions.ts';
import { joinPath, parentFolder } from '../../ecosystems/shared/folders.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import type { WorkflowService } from './workflows/jobs.ts';
import { parseBoundedYaml } from './workflows/yaml-limits.ts';

/** Files in one project, with those that it includes and extends. */
const MAX_FILES = 20;
/** Services in one file or project, and variables, ports or dependencies in one service. */
const MAX_ITEMS = 200;
/** Services that extend one another in a row. */
const MAX_EXTENDS = 10;
/** A file can name one variable many times, so long values are passed over. */
const MAX_VALUE_LENGTH = 200;
/** What one reader reads and writes in all, since each step of a workflow may name other files. */
const MAX_CHARACTERS = 3_000_000;
/** About the work that a file or a service takes, however short it is. */
const LEAST_CHARACTERS = 200;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const port = z.union([
  scalar,
  z
    .object({ target: scalar, published: scalar.optional() })
    .transform(({ target, published = target }) => `${published}:${target}`),
]);
const assignments = z.array(z.string()).transform((all) => Object.fromEntries(all.map(splitAssignment)));
const firstItems = <T>(items: T[]) => items.slice(0, MAX_ITEMS);
const oneOrMore = z.union([z.array(z.string()), z.string().transform((path) => [path])]);
/** A list of paths, each of which may also be written as `{ path }`. */
const pathGroups = z.array(z.union([oneOrMore, z.object({ path: oneOrMore }).transform(({ path }) => path)]));

const composeService = z.object({
  image: z.string().optional().catch(undefined),
  build: z.unknown().optional(),
  extends: z
    .union([
      z.string().transform((service) => ({ service, file: undefined })),
      z.object({ service: z.string(), file: z.string().optional() }),
    ])
    .optional()
    .catch(undefined),
  env_file: z.union([oneOrMore, pathGroups.transform((all) => all.flat())]).catch([]),
  environment: z.union([assignments, z.record(z.string(), scalar.catch(''))]).catch({}),
  ports: z.array(port).catch([]),
  command: z.union([z.array(scalar), z.string().transform(splitWords)]).catch([]),
  depends_on: z.union([z.array(z.string()), z.record(z.string(), z.unknown()).transform(Object.keys)]).catch([]),
});
const composeFile = z.object({
  include: pathGroups.catch([]),
  services: z.record(z.string(), composeService.optional().catch(undefined)).catch({}),
});

/** A service of a Compose project. Its `image` is empty if it names none. */
export interface ComposeService extends WorkflowService {
  command: string[];
  dependsOn: string[];
  isBuilt: boolean;
}

/** One file, with its variables written out. */
interface ComposeFile {
  /** Each item is a project's files. */
  include: string[][];
  services: Map<string, { own: ComposeService; parent?: { file: string; name: string } | undefined }>;
}

type Variables = Map<string, string>;

/** `NAME=value` as its two parts. */
export function splitAssignment(assignment: string): [name: string, value: string] {
  const [name = '', ...value] = assignment.split('=');
  return [name, value.join('=')];
}

/** Those that set up a server. The rest of a `.env` is the application's, and may hold keys. */
const SERVER_VARIABLE = /^(POSTGRES(QL)?|MYSQL|MARIADB|MONGO(DB)?|REDIS|VALKEY)_/;

/** Writes out `$NAME` and `${NAME:-default}`. One that is not set and has no default is empty. */
const interpolate = (text: string, variables: Variables): string =>
  text.replace(/\$\$|\$(\w+)|\$\{(\w+)(?::?-([^${}]*)|:?[?+][^${}]*)?\}/g, (whole, bare, braced, fallback = '') =>
    whole === '$$' ? '$' : variables.get(bare ?? braced) || fallback,
  );

/** A service with what a later file, or one that extends it, says of it. The later ports come first, as those meant to be used. */
function merge(earlier: ComposeService | undefined, later: ComposeService): ComposeService {
  if (!earlier) return later;
  const { image, file, line } = later.image ? later : earlier;
  return {
    name: later.name,
    image,
    file,
    line,
    env: Object.fromEntries(firstItems(Object.entries({ ...earlier.env, ...later.env }))),
    ports: firstItems([...new Set([...later.ports, ...earlier.ports])]),
    command: later.command.length > 0 ? later.command : earlier.command,
    dependsOn: firstItems([...later.dependsOn, ...earlier.dependsOn]),
    isBuilt: later.isBuilt || earlier.isBuilt,
  };
}

/** Reads a tree's Compose projects, each once, and all within one limit of work. */
export class ComposeReader {
  readonly #tree: Tree;
  readonly #projects = new Map<string, ComposeService[]>();
  #characters = 0;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  /**
   * The services of `docker compose -f … -f … --env-file …`. None if a file cannot be read, as Compose would start none, or if
   * the limit is reached.
   */
  project(files: string[], envFile = joinPath(parentFolder(files[0] ?? ''), '.env')): ComposeService[] {
    const key = JSON.stringify([files, envFile]);
    let services = this.#projects.get(key);
    try {
      services ??= firstItems([...this.#merged(files, this.#variables(envFile), new Set()).values()]);
    } catch {
      services = [];
    }
    this.#projects.set(key, services);
    return services;
  }

  /** `seen` are the files that the whole project has taken, so that a circle of includes ends. */
  #merged(files: string[], variables: Variables, seen: Set<string>): Map<string, ComposeService> {
    const services = new Map<string, ComposeService>();
    const add = (service: ComposeService) => services.set(service.name, merge(services.get(service.name), service));
    const loaded = new Map<string, ComposeFile>();
    const load = (file: string, folder = parentFolder(file)) => {
      const read = loaded.get(file) ?? this.#load(file, folder, variables);
      loaded.set(file, read);
      return read;
    };
    const extended = (file: string, name: string, depth: number): ComposeService | undefined => {
      this.#count(0);
      const { own, parent } = load(file).services.get(name) ?? {};
      return own && parent && depth < MAX_EXTENDS ? merge(extended(parent.file, parent.name, depth + 1), own) : own;
    };
    for (const file of files) {
      if (seen.has(file) || seen.size >= MAX_FILES) continue;
      seen.add(file);
      // The paths in all of a project's files start at the first one's folder.
      const { include, services: own } = load(file, parentFolder(files[0] ?? ''));
      for (const group of include) {
        const defaults = this.#variables(joinPath(parentFolder(group[0] ?? ''), '.env'));
        this.#merged(group, new Map([...defaults, ...variables]), seen).forEach(add);
      }
      [...own.keys()].flatMap((name) => extended(file, name, 0) ?? []).forEach(add);
    }
    return services;
  }

  /** A file that is not committed has no services. */
  #load(file: string, folder: string, variables: Variables): ComposeFile {
    const { document, lines } = parseBoundedYaml(file, this.#text(file));
    const mapping = document.get('services');
    const keys = (isMap(mapping) ? mapping.items : []).map(({ key }) => key).filter((key) => isScalar(key));
    const offsets = new Map(keys.map(({ value, range }) => [String(value), range?.[0]]));
    const reviver = (_: unknown, value: unknown) => {
      if (typeof value !== 'string' || !value.includes('$')) return value;
      const written = interpolate(value, variables);
      this.#count(written.length);
      return written;
    };
    const { include, services } = composeFile.parse(document.toJS({ maxAliasCount: -1, reviver }) ?? {});
    const locate = (path: string) => joinPath(folder, path);
    const entries = firstItems(Object.entries(services)).flatMap(([name, service]) => {
      if (!service) return [];
      const { image = '', env_file: envFiles, environment, extends: from } = service;
      const inFiles = envFiles.flatMap((path) => [...this.#variables(locate(path))]);
      const env = [...inFiles.filter(([name]) => SERVER_VARIABLE.test(name)), ...Object.entries(environment)];
      const own = {
        name,
        image,
        env: Object.fromEntries(firstItems(env)),
        ports: firstItems(service.ports),
        command: service.command,
        dependsOn: firstItems(service.depends_on),
        isBuilt: service.build !== undefined,
        file,
        line: lines.linePos(offsets.get(name) ?? 0).line,
      };
      const parent = from && { file: from.file ? locate(from.file) : file, name: from.service };
      return [[name, { own, parent }] as const];
    });
    return { include: include.map((group) => group.map(locate)), services: new Map(entries) };
  }

  #variables(path: string): Variables {
    const all = firstItems(Object.entries(parseEnv(this.#text(path))));
    return new Map(all.flatMap(([name, value = '']) => (value.length <= MAX_VALUE_LENGTH ? [[name, value]] : [])));
  }

  #text(path: string): string {
    this.#count(0);
    const text = this.#tree.text(path);
    this.#count(text.length);
    return text;
  }

  #count(characters: number): void {
    this.#characters += LEAST_CHARACTERS + characters;
    if (this.#characters > MAX_CHARACTERS) throw new RangeError('The Compose files expand to too much text.');
  }
}

/** The services that `up` starts for these names, with what they depend on. Those with no image of their own are left out. */
export function startedServices(project: ComposeService[], names: string[] = []): WorkflowService[] {
  const wanted = new Set(names);
  const byName = new Map(project.map((service) => [service.name, service]));
  for (const name of wanted) for (const other of byName.get(name)?.dependsOn ?? []) wanted.add(other);
  const all = project.flatMap(({ dependsOn, isBuilt, ...service }) => (service.image ? service : []));
  const chosen = all.filter(({ name }) => wanted.has(name));
  return chosen.length > 0 ? chosen : all;
}
