import { joinPath } from '../shared/folders.ts';
import { type CheckKind, identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { makefileIn, recipes } from './recipes.ts';

const TARGETS: [CheckKind, ...string[]][] = [
  ['build', 'build', 'all'],
  ['test', 'test', 'check', 'tests'],
  ['lint', 'lint'],
];

/** A Makefile's usual targets as checks. It installs nothing. */
export function detectMake(tree: Tree): Project | undefined {
  const makefile = makefileIn(tree, '');
  const defined = new Set(makefile.match(/^\w[\w .-]*(?=:(?!:?=))/gm)?.flatMap((names) => names.split(' ')));
  // Beside a folder of the same name, a target that is not declared phony is "up to date" and runs nothing.
  const make = (target: string) =>
    tree.hasFolder(target) || tree.has(target) ? `make --eval=.PHONY:${target} ${target}` : `make ${target}`;
  const checks = TARGETS.flatMap(([kind, ...names]): Project['checks'] => {
    const [target, ...rest] = names.filter(
      (name) => defined.has(name) && !(name === 'check' && checksForTools(tree, makefile)),
    );
    if (!target) return [];
    // Any of these may be the one that runs the tests. As a suite, one that only lints would have to run some.
    const others = kind === 'test' ? rest : [];
    return [
      { name: kind, kind, run: make(target) },
      ...others.map((name) => ({ name, kind: 'other' as const, run: make(name) })),
    ];
  });
  // Below the root, a Makefile with no tests is most often a part of some other build.
  if (!checks.some(({ kind }) => kind === 'test' || tree.dir === '')) return undefined;
  const toolchains = [{ name: 'make' }];
  return {
    ...identify('make', tree),
    includes: () => true,
    toolchains,
    link: [],
    path: [],
    env: {},
    offline: {},
    checks,
  };
}

/** Whether the `check` target only looks for installed programs, itself or in a script. */
function checksForTools(tree: Tree, makefile: string): boolean {
  const lines = recipes(makefile, ['check']);
  const scripts = lines.flatMap((line) => line.split(/\s+/)).map((word) => tree.text(joinPath(word)));
  const text = [...lines, ...scripts].join('\n');
  return /\bwhich[ (]|\bcommand -v /.test(text) && !/(tests?|spec)\b(?! -[a-z] )/i.test(text);
}
