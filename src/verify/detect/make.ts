import type { Ecosystem, Kind } from './ecosystem.ts';
import type { Project } from './project.ts';

const TARGETS: [Kind, ...string[]][] = [
  ['build', 'build', 'all'],
  ['test', 'test', 'check', 'tests'],
  ['lint', 'lint'],
];

export function detectMake(project: Project): Ecosystem | undefined {
  const makefile = project.text('GNUmakefile') || project.text('makefile') || project.text('Makefile');
  const defined = new Set(makefile.match(/^\w[\w .-]*(?=:(?!:?=))/gm)?.flatMap((names) => names.split(' ')));
  const checks = TARGETS.flatMap(([kind, ...names]) => {
    const target = names.find((name) => defined.has(name));
    if (!target) return [];
    // Beside a folder of the same name, a target that is not declared phony is "up to date" and runs nothing.
    const isShadowed = project.hasFolder(target) || project.has(target);
    return { name: kind, kind, run: isShadowed ? `make --eval=.PHONY:${target} ${target}` : `make ${target}` };
  });
  if (checks.length === 0) return undefined;
  const toolchains = [{ name: 'make', probe: 'make --version' }];
  return { name: 'make', toolchains, link: [], path: [], env: {}, offline: {}, checks };
}
