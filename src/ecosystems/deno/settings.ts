import { parse as parseJsonc } from 'jsonc-parser';
import { z } from 'zod';
import { canonical } from '../../text/document.ts';
import { type ChangedFile, fileName } from '../../text/lines.ts';
import { joinPath } from '../shared/folders.ts';
import { parsedTable } from '../shared/host.ts';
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

/** The deno.json of a folder. */
export function readSettings(tree: Tree, folder = ''): z.infer<typeof settings> {
  const path = SETTINGS.map((name) => joinPath(folder, name)).find((one) => tree.has(one)) ?? '';
  return parseSettings(tree.text(path));
}

/** The settings in the text of a deno.json, which may have comments. */
export const parseSettings = (written: string): z.infer<typeof settings> =>
  settings.parse(parsedTable(written, parseJsonc));

/** The tasks that checks run which a change alters. Nothing for any other file. */
export function changedTasks({ path, status, before, after }: ChangedFile) {
  if (!SETTINGS.includes(fileName(path))) return undefined;
  const [old, fresh] = [parseSettings(before).tasks, parseSettings(after).tasks];
  return Object.keys(status === 'deleted' ? {} : old)
    .filter(
      (name) =>
        /^(test|lint|check|typecheck|fmt:check)($|:)/.test(name) && canonical(old[name]) !== canonical(fresh[name]),
    )
    .map((name) => ({ name, message: `The task "${name}" was changed.` }));
}
