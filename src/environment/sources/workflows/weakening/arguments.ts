import { posix } from 'node:path';
import type { CiCheck } from './ci-checks.ts';

/** Options that choose some tests, rules or packages by the value that follows. */
const SELECTS =
  /^(-[ktmgxw]|-run|-skip|-pl|-Dtest|-A|--(grep|fgrep|filter|only|scope|skip|tests?|tag|deselect|exclude[\w-]*|(extend-)?ignore(-glob|-pattern)?|disable|workspace|package|project|projects|shard|since|test-?(name|path|skip)-?(ignore-?)?patterns?))$/i;
/** Options that run less, or that let a failure pass. */
const RELAXES =
  /^(-D(skip\w*|maven\.test\.(skip|failure\.ignore))|-short|-u|--(exit-zero|issues-exit-code|collect-only|co|dry-run|list|listTests|no-run|lf|last-failed|onlyChanged|changed|test-only|passWithNoTests|if-present|fix|write|update-?Snapshots?|snapshot-update|lib|help|version))$/i;
/** Options without which a check lets more through. */
const TIGHTENS =
  /^(-race|-D|-r|--(check|deny|strict|exit-code|workspaces?|recursive|all|all-features|all-targets|all-files|check-coverage|max-warnings|(cov-)?fail-under))$/;
/** Variables that hold further options. */
const HOLDS_OPTIONS = /(OPTS|OPTIONS|FLAGS|ARGS)$/;
const IS_TASK = /test|lint|check|build|clean|^(run|all|ci|install|verify|package|coverage)$/i;

/** What a check's words say, apart from how it reports. */
export interface CheckArguments {
  /** Its program and subcommand, without versions. Checks that share it are versions of one another. */
  identity: string;
  /** The files and folders that it is kept to, from the root. */
  paths: string[];
  /** Each of these makes it check less. */
  limits: string[];
  /** Each of these makes it check more. */
  demands: string[];
  /** Further tasks, such as the `lint` of `make test lint`. */
  tasks: string[];
  /** The least coverage, and the most warnings as a negative number, so that less is always weaker. */
  thresholds: Map<string, number>;
}

const withoutVersions = (word: string) => word.replace(/@.*|(?<!\d)\d+(\.[\dx]+)+|(?<=[a-z])\d{1,3}\b/g, '');

/** `isPath` tells whether a path from the root is a file or a folder. */
export function readArguments({ argv, cwd, env, kind }: CiCheck, isPath: (path: string) => boolean): CheckArguments {
  const [program = '', ...given] = argv.filter((word) => word !== '--');
  const inherited = Object.entries(env).flatMap(([name, value]) =>
    HOLDS_OPTIONS.test(name) ? value.split(/\s+/) : [],
  );
  const words = [...given, ...inherited].flatMap((word) => /^(-[\w.-]+)=(.*)/s.exec(word)?.slice(1) ?? word);
  const skips = Object.keys(env).filter((name) => /^SKIP$|SKIP_?\w*(TEST|LINT|CHECK)/.test(name) && env[name]);
  const found: Omit<CheckArguments, 'identity'> = {
    paths: [],
    limits: skips,
    demands: [],
    tasks: [],
    thresholds: new Map(),
  };
  let subcommand: string | undefined;
  for (const [index, word] of words.entries()) {
    const [before = '', value = '-'] = [words[index - 1], words[index + 1]];
    const path = posix.join(cwd, word.replace(/::.*|(?<=^|\/)[^/*{]*[*{].*|\.\.\.$/s, '')).replace(/^\.\/?$|\/$/, '');
    if (word.startsWith('-')) {
      // A number is a count of workers or of shards, and `-m` may name the module that runs the tests.
      const isSelection =
        SELECTS.test(word) && !/^(-|[\d/]+$|\$|…)/.test(value) && !(word === '-m' && /test$/.test(value));
      if (isSelection) found.limits.push(`${word} ${withoutVersions(value)}`);
      else if (RELAXES.test(word) && value !== 'false') found.limits.push(word);
      else if (TIGHTENS.test(word)) found.demands.push(word);
      if (/fail-under|max-warnings/.test(word)) found.thresholds.set(word, Number(value) * (/max/.test(word) ? -1 : 1));
    } else if (SELECTS.test(before) || !word || index >= words.length - inherited.length) continue;
    else if (
      subcommand === undefined &&
      index === 0 &&
      /^[a-z][\w:-]*$/.test(word) &&
      (word === 'test' || !isPath(path))
    ) {
      subcommand = word;
    } else if (isPath(path) && !/^--?(c|f|o|config|output|out|file|manifest-path|cov|rootdir)$/.test(before)) {
      found.paths.push(path);
      if (word.includes('::')) found.limits.push(word);
    } else if (/^\w+(\.\w+)+$/.test(word) && isPath(path.replaceAll('.', '/'))) {
      // A folder by the name under which it is imported.
      found.paths.push(path.replaceAll('.', '/'));
    } else if (!before.startsWith('-') && !/[$…]/.test(word)) {
      (IS_TASK.test(word) && !/[./]/.test(word) ? found.tasks : kind === 'test' ? found.limits : []).push(
        withoutVersions(word),
      );
    }
  }
  return { ...found, identity: withoutVersions(`${program} ${subcommand ?? ''}`) };
}
