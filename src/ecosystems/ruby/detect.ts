import type { Call } from '../shared/calls.ts';
import { isInside, joinPath, parentFolder, pathBetween } from '../shared/folders.ts';
import { identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import {
  bundleEnvironment,
  bundleSetup,
  DECLARATIONS,
  declaredGems,
  gemSetup,
  isInstall,
  lockfileName,
} from './bundle.ts';
import { RAKEFILES, specSamples, testChecks } from './test-command.ts';

/** Tools that happen to be gems, which projects of every language use for their docs and releases. */
const TOOL = /^(jekyll|github-pages|just-the-docs|middleman|asciidoctor|cocoapods|fastlane|danger|xcpretty)(-|$)/;
const OWN_CODE = /^(lib|app)\/.*\.rb$|^config\.ru$/;
const OTHER_MANIFESTS = ['package.json', 'pyproject.toml', 'setup.py', 'go.mod', 'Cargo.toml', 'pom.xml'];

export function reads(paths: string[]): RegExp {
  const folders = new Set(['', ...paths.filter((path) => path.endsWith('/Gemfile')).map(parentFolder)]);
  const specs = paths.filter((path) => path.endsWith('.rb'));
  const samples = [...folders].flatMap((folder) =>
    specSamples(specs.flatMap((path) => (isInside(path, folder) ? pathBetween(folder, path) : []))).map((path) =>
      joinPath(folder, path),
    ),
  );
  const names = [...RAKEFILES, ...samples].map((path) => path.replace(/\W/g, '\\$&'));
  return new RegExp(`(^|/)(${DECLARATIONS.source.slice(1)}|(${names.join('|')})$)`);
}

export function detectRuby(tree: Tree, setup = '', calls: Call[] = []): Project | undefined {
  const declared = declaredGems(tree);
  const hasCode = tree.hasMatch(OWN_CODE);
  // A lockfile does not tell: Jekyll and CocoaPods bring Minitest with them.
  const asksForTests = /^[ \t]*(gemspec\b|gem[ (]+["'](rspec|minitest|test-unit|rails))/m;
  const servesTools = declared.some((name) => TOOL.test(name)) && !asksForTests.test(tree.text('Gemfile'));
  const isAskedFor = calls.some(isInstall);
  const lockfile = servesTools && !isAskedFor ? undefined : lockfileName(tree);
  const gems = lockfile ? declared : [];
  // Beside another language's manifest, a few loose Ruby tests are more likely those of its scripts than a project.
  const isIncidental = !lockfile && !hasCode && tree.has(...OTHER_MANIFESTS);
  const tests = isIncidental ? [] : testChecks(tree, gems);
  if (tests.length === 0 && !isAskedFor && !(lockfile && hasCode) && !/\b(bundle|gem) /.test(`${setup} `))
    return undefined;

  const linter = findLinter(tree, gems);
  return {
    ...identify('ruby', tree, tree.text('Gemfile').match(/(?<=\bpath(:| =>)? *["'])[^"']+/g) ?? []),
    toolchains: [{ name: 'ruby' }, ...(lockfile ? [{ name: 'bundler' }] : [])],
    ...(lockfile ? bundleSetup(tree, lockfile, calls) : gemSetup(tree, calls)),
    ...bundleEnvironment(tree),
    offline: {},
    checks: [...tests, ...(linter ? [{ name: 'lint', kind: 'lint' as const, run: `bundle exec ${linter}` }] : [])],
  };
}

/** Standard is built on RuboCop and needs no settings, so RuboCop counts only with its own. */
function findLinter(tree: Tree, gems: string[]): string | undefined {
  const hasRubocop = tree.has('.rubocop.yml') && gems.some((name) => name.startsWith('rubocop'));
  if (gems.includes('standard') && (tree.has('.standard.yml') || !hasRubocop)) return 'standardrb';
  return hasRubocop ? 'rubocop' : undefined;
}
