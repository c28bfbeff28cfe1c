import { posix } from 'node:path';
import { isMap, isScalar } from 'yaml';
import { z } from 'zod';
import { splitWords } from '../../ecosystems/shared/actions.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import type { WorkflowService } from './workflows/jobs.ts';
import { parseBoundedYaml } from './workflows/yaml-limits.ts';

/** Compose files, and the files that say which of them a dev container uses. */
export const COMPOSE_FILES = /(^|\/)([\w.-]*compose[\w.-]*\.ya?ml|\.?devcontainer\.json)$/;
/** In the order in which Compose looks for them. */
export const DEFAULT_COMPOSE_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const port = z.union([
  scalar,
  z
    .object({ target: scalar, published: scalar.optional() })
    .transform(({ target, published = target }) => `${published}:${target}`),
]);
const assignments = z.array(z.string()).transform((all) => Object.fromEntries(all.map(splitAssignment)));

const composeService = z.object({
  image: z.string(),
  environment: z.union([assignments, z.record(z.string(), scalar.catch(''))]).catch({}),
  ports: z.array(port).catch([]),
  command: z.union([z.array(scalar), z.string().transform(splitWords)]).catch([]),
});
const composeFile = z.object({ services: z.record(z.string(), composeService.optional().catch(undefined)) });

/** `NAME=value` as its two parts. */
export function splitAssignment(assignment: string): [name: string, value: string] {
  const [name = '', ...value] = assignment.split('=');
  return [name, value.join('=')];
}

/** With no variable set, `${PORT:-5432}` is its default and any other is empty. */
const withDefaults = (text: string): string =>
  text.replace(/\$\$|\$\w+|\$\{\w+(?::?-([^${}]*)|:?[?+][^${}]*)?\}/g, (whole, fallback = '') =>
    whole === '$$' ? '$' : fallback,
  );

/** The services of a Compose file that name an image. None if the file cannot be read, as Compose would start none. */
export function readCompose(tree: Tree, file: string): WorkflowService[] {
  const services = tree.parse(file, (text): WorkflowService[] => {
    const { document, lines } = parseBoundedYaml(file, text);
    const mapping = document.get('services');
    const keys = (isMap(mapping) ? mapping.items : []).map(({ key }) => key).filter((key) => isScalar(key));
    const offsets = new Map(keys.map(({ value, range }) => [String(value), range?.[0]]));
    const reviver = (_: unknown, value: unknown) => (typeof value === 'string' ? withDefaults(value) : value);
    const { services } = composeFile.parse(document.toJS({ maxAliasCount: -1, reviver }));
    return Object.entries(services).flatMap(([name, service]) => {
      if (!service) return [];
      const { image, environment: env, ports, command } = service;
      return { name, image, env, ports, command, file, line: lines.linePos(offsets.get(name) ?? 0).line };
    });
  });
  return (services as WorkflowService[] | undefined) ?? [];
}

/** The Compose files that may describe a tree's services, the likeliest to be meant for its tests first. */
export function composeCandidates(tree: Tree): string[] {
  const named = tree.paths
    .filter((path) => /^(\.devcontainer\/([^/]+\/)?|\.)devcontainer\.json$/.test(path))
    .flatMap((path) => {
      // The file is JSON with comments, and this is its only key that matters.
      const [, list = ''] = /^[^/\n]*"dockerComposeFile"\s*:\s*(\[[^[\]]*\]|"[^"]*")/m.exec(tree.text(path)) ?? [];
      return [...list.matchAll(/"([^"]+)"/g)].map(([, file = '']) => posix.join(posix.dirname(path), file));
    });
  const forTests = tree.paths.filter(
    (path) => /\.ya?ml$/.test(path) && COMPOSE_FILES.test(path) && /^([^/]*[._-])?(tests?|ci)[./_-][^/]*$/.test(path),
  );
  const forDevelopment = tree.paths.filter((path) => /^(docker-)?compose[.-](dev\w*|local)\.ya?ml$/.test(path));
  return [...new Set([...forTests, ...named, ...DEFAULT_COMPOSE_NAMES, ...forDevelopment])].filter((path) =>
    tree.has(path),
  );
}
