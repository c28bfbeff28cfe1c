// Reads what a dev container's settings say of toolchains and servers. Its Dockerfile and its commands are never looked at.
import { parse as parseJsonc } from 'jsonc-parser';
import { z } from 'zod';
import { joinPath, parentFolder } from '../../ecosystems/shared/folders.ts';
import { lineAt, type WantedToolchain } from '../../ecosystems/shared/toolchains.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import { findToolchain } from '../toolchains/catalog.ts';
import { imageToolchain } from './images.ts';
import type { WorkflowService } from './workflows/jobs.ts';

const SETTINGS = /^(\.devcontainer\/([^/]+\/)?|\.)devcontainer\.json$/;
const MAX_FILES = 10;
const MAX_LENGTH = 100_000;
const MAX_FEATURES = 100;
/** A feature that installs a server, and not only its client. */
const SERVER = /^(postgres(ql)?|mysql|mariadb|redis|valkey|mongo(db)?)(?=(-server)?$)/;

const version = z.union([z.string(), z.number()]).transform(String);
const settings = z.object({
  image: z.string().catch(''),
  dockerComposeFile: z.union([z.array(z.string()), z.string().transform((file) => [file])]).catch([]),
  /** Each with its version, which may be written in place of its options. */
  features: z
    .record(z.string(), z.union([version, z.object({ version }).transform((options) => options.version)]).catch(''))
    .catch({}),
});

/** The shallowest first. A file that cannot be read says nothing. */
function readDevContainers(tree: Tree) {
  const files = tree.paths.filter((path) => SETTINGS.test(path) && tree.text(path).length <= MAX_LENGTH);
  return files
    .sort((a, b) => a.split('/').length - b.split('/').length)
    .slice(0, MAX_FILES)
    .flatMap((file) => {
      const { data } = settings.safeParse(tree.parse(file, parseJsonc));
      if (!data) return [];
      const text = tree.text(file);
      const lineOf = (value: string) => lineAt(text, Math.max(0, text.lastIndexOf(`"${value}"`)));
      const features = Object.entries(data.features)
        .slice(0, MAX_FEATURES)
        .map(([id, given]) => ({
          name: id.slice(id.lastIndexOf('/') + 1).split(/[:@]/, 1)[0] ?? '',
          version: /^\d+(\.\d+){0,2}$/.exec(given)?.[0],
          line: lineOf(id),
        }));
      return { ...data, file, features, imageLine: lineOf(data.image) };
    });
}

/** For each dev container, the Compose files that it is made from. */
export const devComposeFiles = (tree: Tree): string[][] =>
  readDevContainers(tree).map(({ file, dockerComposeFile }) =>
    dockerComposeFile.map((path) => joinPath(parentFolder(file), path)).filter((path) => tree.has(path)),
  );

/** The versions that dev containers name. A feature is installed over the image, and so comes before it. */
export const devToolchains = (tree: Tree): WantedToolchain[] =>
  readDevContainers(tree).flatMap(({ file, features, image, imageLine }) => {
    const { name = '', version } = imageToolchain(image) ?? {};
    return [...features, { name, version, line: imageLine }].flatMap(({ name, version, line }) =>
      version && findToolchain(name) && !SERVER.test(name)
        ? { name, version, from: { path: file, line }, versionOnly: true }
        : [],
    );
  });

/** The servers that dev containers' features install. */
export const devServers = (tree: Tree): WorkflowService[] =>
  readDevContainers(tree).flatMap(({ file, features }) =>
    features.flatMap(({ name: feature, version = 'latest', line }) => {
      const [name] = SERVER.exec(feature) ?? [];
      return name ? { name, image: `${name}:${version}`, env: {}, ports: [], file, line } : [];
    }),
  );
