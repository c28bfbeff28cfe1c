import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { joinPath } from '../shared/folders.ts';
import { table } from '../shared/host.ts';
import type { Tree } from '../shared/tree.ts';

export const SETTINGS = ['deno.json', 'deno.jsonc'];

const paths = z.array(z.string().min(1));
const task = z.union([
  z.string().transform((command) => ({ command, dependencies: [] })),
  z.object({ command: z.string().default(''), dependencies: paths.default([]) }),
]);
const settings = z.looseObject({
  tasks: z.record(z.string(), task).catch({}),
  imports: z.record(z.string(), z.string()).catch({}),
  workspace: z.union([paths, z.object({ members: paths }).transform(({ members }) => members)]).catch([]),
});

/** The deno.json of a folder. Without its comments it is YAML, which takes trailing commas too. */
export function readSettings(tree: Tree, folder = ''): z.infer<typeof settings> {
  const path = SETTINGS.map((name) => joinPath(folder, name)).find((one) => tree.has(one)) ?? '';
  const parse = (text: string) =>
    parseYaml(text.replace(/("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, '$1').replaceAll('\t', ' '));
  return settings.parse(table.parse(tree.parse(path, parse)));
}
