import { type ChangedFile, fileName, without } from '../../text/lines.ts';
import type { Tampering } from '../api.ts';
import { RAKEFILES } from './test-command.ts';

/** Statements that define or alter a test task, or that change how every task runs and ends. */
const STEERS_TESTS =
  /\bTestTask\.|\bRSpec::Core::RakeTask\.|\b(task|namespace|Task\[)[ (]*[:"']?(test|spec)\b|\bENV\[["'](TEST\w*|SPEC\w*|RUBYOPT|[NXA])["']\] *(\|\|)?=[^=~]|^(at_exit|exit|def (self\.)?(sh|ruby)\b|(module|class) (Rake|FileUtils)\b)/;
/** The default task may gain other work, as long as it keeps the tests. */
const DEFAULT_RUNS_TESTS = /\btask[ (]+[:"']?default\b.*\b(test|spec)\b/;

/** A Rakefile's top-level statements, going by their indentation, without comments or a style of quotes. */
function statements(rakefile: string): string[] {
  return rakefile
    .replace(/\r|^[ \t]*(#|desc ).*/gm, '')
    .split(/\n(?=[^\s)\]}])(?!(?:end|else|elsif|rescue|ensure)\b)/)
    .map((statement) => statement.replaceAll("'", '"').replace(/\s+/g, ' ').trim());
}

/** The statements that steer the tests, with the assignments of the names that those use. */
function testStatements(rakefile: string): string[] {
  const all = statements(rakefile);
  const used = new Set(all.flatMap((one) => (STEERS_TESTS.test(one) ? (one.match(/\w+/g) ?? []) : [])));
  return all.filter((one) => STEERS_TESTS.test(one) || used.has(/^(\w+)( ?[-+|]*=|\.exclude)/.exec(one)?.[1] ?? ''));
}

function changedScripts({ path, status, before, after }: ChangedFile, calls: string[][]) {
  const isStarted = calls.length > 0;
  const isRakefile = RAKEFILES.includes(fileName(path));
  if (!isRakefile && !path.endsWith('.rake')) return undefined;
  if (status !== 'modified' && status !== 'deleted' && isStarted)
    return [{ message: 'Rake may read this file in place of the one that the base has.' }];
  const [old, fresh] = [testStatements(before), testStatements(after)];
  if (isRakefile && !isStarted && old.length === 0) return [];
  const differs = without(old, fresh, String).length + without(fresh, old, String).length > 0;
  const dropsTests = DEFAULT_RUNS_TESTS.test(before) && !DEFAULT_RUNS_TESTS.test(after);
  return differs || dropsTests ? [{ message: 'The Rake tasks that run the tests were changed.' }] : [];
}

export const tampering: Tampering = {
  switches: [
    {
      file: /(^|\/)(tests?|spec)\/((.*\/)?(test_)?helper|support\/.*)\.rb$/,
      line: /^[^#]*(\b(filter_run\w*|exclude_pattern|dry_run|failure_exit_code|runnable_methods|runnables|ARGV)\b|\bMinitest::Retry\b|\bdef (self\.)?(passed\?|run_one_method|capture_exceptions))/,
      kind: 'runner-settings-changed',
    },
    { file: /(^|\/)(tests?|spec)\/.*helper\.rb$/, line: /^[^#]*\bminimum_coverage/, kind: 'threshold-changed' },
    {
      file: /(^|\/)\.(rubocop|standard)(_todo)?\.yml$/,
      line: /^(Enabled: false|DisabledByDefault: true|Exclude:|ignore:)/,
      kind: 'suppression-added',
    },
  ],
  changedScripts,
  // Minitest loads every plugin that it finds on the load path.
  shadowsRunner:
    /^(lib|tests?|spec)\/(minitest(\/(autorun|test|spec|\w+_plugin))?|rspec(\/(core|autorun))?|test[-/]unit)\.rb$/,
  steersRunner: /(^|\/)minitest\/\w+_plugin\.rb$/,
  runnerPackages: /^(minitest|rspec(-(core|expectations))?|test-unit|rake)$/,
};
