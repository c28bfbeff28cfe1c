import { joinPath } from '../shared/folders.ts';
import { expandVariables } from '../shared/tasks.ts';
import type { Tree } from '../shared/tree.ts';
import { MAKEFILES, RULE, VARIABLE } from './makefile.ts';

const REFERENCE = /(?<!\$)\$[({]([\w.-]+)[)}]/g;

/** The text of the file that make reads in a folder. */
export const makefileIn = (tree: Tree, folder: string): string =>
  MAKEFILES.map((name) => tree.text(joinPath(folder, name))).find(Boolean) ?? '';

/** The recipe lines of some targets, or of the first, and of their prerequisites, with plain variables written out. */
export function recipes(makefile: string, targets: string[]): string[] {
  const text = makefile.replace(/\r|^#.*/gm, '').replaceAll('\\\n', ' ');
  const variables = new Map([...text.matchAll(VARIABLE)].map(([, name = '', value = '']) => [name, value.trim()]));
  variables.set('MAKE', 'make');
  const rules = [...text.matchAll(RULE)].map(([, names = '', needs = '', recipe = '']) => ({
    names: names.split(' '),
    needs: needs.replace(/#.*/, '').split(/\s+/),
    recipe,
  }));
  const first = rules.flatMap(({ names }) => names).find((name) => !name.startsWith('.')) ?? '';
  const named = targets.filter((target) => !target.includes('='));
  const reached = new Set(named.length > 0 ? named : [first]);
  const lines: string[] = [];
  for (const target of reached) {
    for (const { needs, recipe } of rules.filter(({ names }) => target && names.includes(target))) {
      for (const need of needs) reached.add(need);
      lines.push(...recipe.split('\n').filter((line) => line.trim()));
    }
  }
  return lines.map((line) =>
    expandVariables(line, REFERENCE, variables)
      .replace(/^[\s@+-]+/, '')
      .replaceAll('$$', '$'),
  );
}
