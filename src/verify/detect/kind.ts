import { ASSIGNMENT, isSimple, shellWords, unquote } from '../../syntax/shell.ts';
import { isTestCommand } from '../runners/toolchains.ts';
import type { CheckKind, Step } from './ecosystem.ts';

const LAUNCHER = /^(npx|bunx|pnpm|yarn|npm|bun|exec|run|uv|poetry|cross-env|env|python3?|-.*)$/;

const BY_PROGRAM: [CheckKind, RegExp][] = [
  ['types', /^(tsd|flow|mypy|pyright|attw|svelte-check|(vue-)?tsc .*--noEmit|cargo check)(\s|$)/],
  ['format', /^(prettier|black|isort|gofmt|dprint|oxfmt|(ruff|biome) format|cargo fmt)(\s|$)/],
  [
    'lint',
    /^([\w-]*lint[\w-]*|xo|(semi|ts-)?standard|jshint|biome|ruff|flake8|knip|go vet|cargo clippy|node (--check|-c))(\s|$)/,
  ],
  ['build', /^(tsc|tsup|tsdown|unbuild|rollup|webpack|esbuild|babel|swc|(vite|go|cargo|next) build)(\s|$)/],
  ['other', /^(echo|printf|rm|rimraf|del|mkdir|mkdirp|cp|mv|ln|touch|chmod|cat|sleep|shx|template-oss-check)(\s|$)/],
];

const BY_NAME: [CheckKind, RegExp][] = [
  ['types', /type/i],
  ['lint', /lint|vet|clippy/i],
  ['format', /format|fmt/i],
  ['test', /test|spec|unit|e2e/i],
  ['build', /build|compile/i],
];

/** A command's program and arguments, without what merely launches it. */
export function toArgv(command: string): string[] {
  const words = shellWords(command).map(unquote);
  const start = words.findIndex((word) => !ASSIGNMENT.test(word) && !LAUNCHER.test(word));
  const [program = '', ...args] = words.slice(Math.max(start, 0));
  return [program.replace(/^.*\//, ''), ...args];
}

export function kindByName(name: string): CheckKind | undefined {
  return BY_NAME.find(([, pattern]) => pattern.test(name))?.[0];
}

function knownKind({ command, origin = '' }: Step): CheckKind | undefined {
  if (isTestCommand(command)) return 'test';
  const program = isSimple(command) ? toArgv(command).join(' ') : '';
  const byProgram = BY_PROGRAM.find(([, pattern]) => pattern.test(program))?.[0];
  const byScript = /^(pre|post)test/.test(origin) ? 'other' : kindByName(origin);
  return byProgram ?? (byScript === 'test' ? undefined : byScript);
}

/**
 * The kind of each link of a check. `declared` is the kind of the whole. A test script's links are often lint or
 * housekeeping, and those must not pass for tests.
 */
export function classifySteps(name: string, declared: CheckKind | undefined, links: Step[]): CheckKind[] {
  const known = links.map(knownKind);
  const whole = declared ?? kindByName(name);
  if (declared && declared !== 'test') return links.map(() => declared);
  const hasRunner = known.includes('test');
  return links.map(({ command }, index) => {
    const looksLikeTest = /test|spec/.test(command);
    if (whole === 'test' && hasRunner) return known[index] ?? (looksLikeTest ? 'test' : 'other');
    return known[index] ?? whole ?? (looksLikeTest ? 'test' : 'other');
  });
}
