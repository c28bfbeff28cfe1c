import { type CheckKind, identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { makefileIn, recipes } from './recipes.ts';

const TARGETS: [CheckKind, ...string[]][] = [
  ['build', 'build', 'all'],
  ['test', 'test', 'check', 'tests'],
  ['lint', 'lint'],
];

/** A line of a `check` target that only looks for installed programs, or hands that to a script. */
const CHECKS_TOOLS =
  /^(echo|command -v|which|if command -v)\b|(^|[\s/])(check([-_](deps|dependencies|env|tools|prereq\w*))|doctor)\.\w+\s*$/;

/** A Makefile's usual targets as checks. It installs nothing. */
export function detectMake(tree: Tree): Project | undefined {
  const makefile = makefileIn(tree, '');
  const defined = new Set(makefile.match(/^\w[\w .-]*(?=:(?!:?=))/gm)?.flatMap((names) => names.split(' ')));
  // Beside a folder of the same name, a target that is not declared phony is "up to date" and runs nothing.
  const make = (target: string) =>
    tree.hasFolder(target) || tree.has(target) ? `make --eval=.PHONY:${target} ${target}` : `make ${target}`;
  const checksTools =
    recipes(makefile, ['check']).length > 0 && recipes(makefile, ['check']).every((line) => CHECKS_TOOLS.test(line));
  const checks = TARGETS.flatMap(([kind, ...names]): Project['checks'] => {
    const [target, ...rest] = names.filter((name) => defined.has(name) && !(name === 'check' && checksTools));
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
  const toolchains = [{ name: 'make', probe: 'make --version' }];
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
