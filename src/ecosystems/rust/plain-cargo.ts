/** nextest's options that decide only how it reports or retries. */
const OF_NEXTEST =
  / (?:(?:-P|--profile|--retries|--(?:final-)?status-level|--(?:failure|success)-output|--no-tests)[ =]\S+|--hide-progress-bar|--fail-fast)(?= |$)/g;
/** The options of llvm-cov and Tarpaulin that decide only how they measure and report. A threshold is not among them. */
const OF_COVERAGE =
  / (?:(?:-o|--out|--exclude-files)(?:=\S+|(?: [^\s-]\S*)+)|(?:--output-(?:path|dir)|--ignore-filename-regex|--engine|--timeout)[ =]\S+|--(?:lcov|json|html|text|cobertura|codecov|no-report|no-clean|skip-clean|summary-only|branch|ignore-tests))(?= |$)/g;
/** The options that they share with `cargo test`, and names of tests. */
const SHARED =
  /^(?: (?:-[pFrv]|--(?:package|workspace|all|exclude|lib|bins?|examples?|tests?|all-targets|(?:all-|no-default-)?features|release|cargo-profile|target|target-dir|manifest-path|locked|frozen|offline|verbose|color|no-fail-fast))(?:=\S+)?(?= |$)| [^\s-]\S*)*$/;
const VALUED =
  / (-[pF]|--(package|exclude|bin|example|test|features|cargo-profile|target(-dir)?|manifest-path|color)) \S+/g;
const CHOOSES_TARGETS = / --(lib|bins?|examples?|tests?|all-targets)\b/;

/**
 * A script with `cargo package` for each dry run of `cargo publish`, and `cargo test` for each plain run of nextest, llvm-cov or Tarpaulin. Only rustup
 * reads `+stable`, and a fetched Rust comes without it.
 */
export const withPlainCargo = (script: string): string =>
  script
    .replace(/\bcargo \+stable /g, 'cargo ')
    .replace(/\b(cargo (?:\+\S+ )?)publish\b([^\n;&|]{0,200}?) (?:--dry-run|-n)\b/g, '$1package$2')
    .replace(
      /\b(cargo (?:\+\S+ )?)(nextest r(?:un)?|llvm-cov(?: nextest| test)?(?! [a-z])|tarpaulin)(?![\w-])((?:\\\n|[^\n;&|]){0,500})/g,
      asCargoTest,
    );

/** Only `cargo test` gives a result for each test. `--tests` keeps it from the examples in comments, which these leave out. */
function asCargoTest(whole: string, cargo: string, tool: string, written: string): string {
  const line = written.replace(/(\\\n|\s)+/g, ' ').trimEnd();
  // What follows `--` goes to the tests, which nextest starts in its own way.
  const [, own = '', ofTests = ''] = (tool.includes('nextest') ? undefined : /^(.*?)( -- .*)$/.exec(line)) ?? [
    '',
    line,
  ];
  const options = own.replace(OF_NEXTEST, '').replace(OF_COVERAGE, '');
  // `cargo test` takes one name.
  if (!SHARED.test(options) || options.replace(VALUED, '').split(/ (?!-)/).length > 2) return whole;
  const targets = CHOOSES_TARGETS.test(options) ? '' : ' --tests';
  return `${cargo}test${targets}${options.replace('--cargo-profile', '--profile')}${ofTests}${written.endsWith(' ') ? ' ' : ''}`;
}
