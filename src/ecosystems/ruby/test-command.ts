import { quote } from '../../text/quote.ts';
import type { Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';

/** In the order in which Rake looks for them. */
export const RAKEFILES = ['rakefile', 'Rakefile', 'rakefile.rb', 'Rakefile.rb'];

const TESTS = /^(tests?\/(.*\/)?)?((?!(test|spec)_helper)(test|spec|tc)_[^/]*|[^/]*_test)\.rb$|^tests?\/.*_spec\.rb$/;
const SPECS = /^spec\/.*_spec\.rb$/;
/** Folders of data and of other people's code, and the browser tests that Rails leaves out. */
const NOT_RUN = 'fixtures|dummy|vendor|system';
const notRun = new RegExp(`/(${NOT_RUN})/`);

/** The files whose text tells which framework the `spec` folder is written for. */
export const specSamples = (paths: string[]): string[] => [
  'spec/spec_helper.rb',
  'spec/helper.rb',
  ...paths.filter((path) => SPECS.test(path)).slice(0, 3),
];

/** A check for each of a project's suites. `gems` are those in its bundle. */
export function testChecks(tree: Tree, gems: string[]): Project['checks'] {
  const inBundle = (pattern: RegExp) => gems.some((name) => pattern.test(name));
  const specs = tree.paths.filter((path) => SPECS.test(path) && !path.includes('/fixtures/'));
  const samples = specSamples(tree.paths).map((path) => tree.text(path));
  const specsAreMinitest =
    !samples.some((text) => /\bRSpec\b/.test(text)) &&
    (samples.some((text) => /require[ (]+["']m(in|ax)itest\b/.test(text)) ||
      (inBundle(/^minitest/) && !inBundle(/^rspec/) && !tree.has('.rspec')));
  const tests = [
    ...tree.paths.filter((path) => TESTS.test(path) && !notRun.test(path)),
    ...(specsAreMinitest ? specs : []),
  ];
  const checks: Project['checks'] = [];
  if (tests.length > 0) checks.push({ name: 'test', kind: 'test', run: minitestCommand(tree, tests, inBundle) });
  if (specs.length > 0 && !specsAreMinitest) {
    const run = inBundle(/^rspec/) ? 'bundle exec rspec' : 'rspec';
    checks.push({ name: tests.length > 0 ? 'spec' : 'test', kind: 'test', run });
  }
  return checks;
}

/** For Minitest and test-unit. Ruby ships both, and Rake, but `bundle exec` hides those that the bundle does not name. */
function minitestCommand(tree: Tree, tests: string[], inBundle: (pattern: RegExp) => boolean): string {
  if (tree.has('bin/rails') && tree.has('config/application.rb') && tree.hasFolder('test'))
    return `${tree.withMode('100755').includes('bin/rails') ? '' : 'ruby '}bin/rails test`;
  const launcher = inBundle(/^(m(in|ax)itest|test-unit|rails$|activesupport$)/) ? 'bundle exec ' : '';
  const rakefile = RAKEFILES.map((path) => tree.text(path)).find(Boolean) ?? '';
  const task = testTask(rakefile.replace(/^[ \t]*#.*/gm, ''));
  if (task) return `${inBundle(/^(rake|rails)$/) ? launcher : ''}rake ${task}`;

  const folders = [...new Set(tests.flatMap((path) => /^[^/]+(?=\/)/.exec(path) ?? []))];
  const globs = [
    ...(tests.some((path) => !path.includes('/')) ? ['{*_test,test_*}.rb'] : []),
    ...folders.map((folder) => `${folder}/**/{*_test,*_spec,test_*,spec_*,tc_*}.rb`),
  ];
  const list = `Dir[${globs.map((glob) => `"${glob}"`).join(', ')}].grep_v(%r{/(${NOT_RUN})/}).sort`;
  const includes = ['lib', ...(folders.length > 0 ? folders : ['test'])].map((folder) => `-I${folder}`).join(' ');
  return `${launcher}ruby ${includes} -e ${quote(`${list}.each { |file| require "./#{file}" }`)}`;
}

/** The task that runs a Rakefile's tests, if it has one of the usual names and is in no namespace. */
function testTask(rakefile: string): string | undefined {
  const text = rakefile.replace(/^([ \t]*)namespace\b.*\bdo\b[\s\S]*?^\1end\b/gm, '');
  const created = [...text.matchAll(/\bTestTask\.(?:new|create)\b[ (]*(?!do\b)[:"']?(\w*)/g)].map(([, name]) => name);
  const isUnnamed = /\bTestTask\.(new|create)(\(\))?[ \t]*(do\b|\{|$)/m.test(text);
  if (isUnnamed || created.includes('test') || /\btask[ (]+[:"']?test\b(?!:\w)|\bHoe\.spec\b/.test(text)) return 'test';
  return created.includes('spec') ? 'spec' : undefined;
}
