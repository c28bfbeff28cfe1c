import type { ChangedFile } from '../../policy/changed-file.ts';
import { canonical, entriesAt, parseDocument } from '../../policy/document.ts';
import type { Flag } from '../../policy/flag.ts';
import { addedLines, fileName, removedLines } from '../../policy/lines.ts';
import { requirementsOf } from '../../policy/manifests.ts';
import { manifestAt } from './embedded-settings.ts';
import { isSample } from './inventory.ts';
import { roleOf } from './roles.ts';
import { closeOf, fingerprint, languageOf, readCode, textAt } from './tokens.ts';

const SETTINGS = 'runner-settings-changed';
const SCRIPT = 'test-script-changed';

/** Lines that turn checks off or down, in files that are otherwise free to change. */
const SWITCHES: { file: RegExp; line: RegExp; kind: string }[] = [
  { file: /(^|\/)Cargo\.toml$/, line: /^((doc)?test|autotests) ?= ?false|^default-members\b/, kind: SETTINGS },
  { file: /(^|\/)\.cargo\/config(\.toml)?$/, line: /\b(runner|rustc(-wrapper)?|rustdoc)\b|--cfg/, kind: SETTINGS },
  {
    file: /(^|\/)(pom\.xml|\.mvn\/\w+\.config)$/,
    line: /skipTests|skipITs|maven\.test\.|testFailureIgnore|<skip>true|excludedGroups|rerunFailing|<(ex|in)clude>.{0,200}(Test|\.java)|<test>|-Dtest=|<testSourceDirectory>/,
    kind: SETTINGS,
  },
  {
    file: /\.gradle(\.kts)?$/,
    line: /ignoreFailures|\benabled ?=? ?false|exclude(Tests|Tags|Categories)|includeTests|exclude.{0,200}Test|onlyIf/,
    kind: SETTINGS,
  },
  {
    file: /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml)$/,
    line: /^(script-?shell|node-?options|yarn-?path)/i,
    kind: SETTINGS,
  },
  {
    file: /(^|\/)(pom\.xml|[^/]*\.gradle(\.kts)?|\.?codecov\.ya?ml)$/,
    line: /<minimum>|^(minimum ?=|(target|threshold): ?[\d"'])/,
    kind: 'threshold-changed',
  },
  {
    file: /(^|\/)tsconfig[^/]*\.json$/,
    line: /"(strict\w*|noImplicit\w+|checkJs)": ?false|"noCheck": ?true/,
    kind: 'suppression-added',
  },
  {
    file: /(^|\/)(\.eslintrc[^/]*|eslint\.config\.\w+|biome\.jsonc?)$/,
    line: /: ?\[?["']off["']/,
    kind: 'suppression-added',
  },
  { file: /(^|\/)\.eslintignore$/, line: /^[^#!]/, kind: 'suppression-added' },
  {
    file: /(^|\/)(pyproject\.toml|setup\.cfg|\.flake8|\.?mypy\.ini|\.?ruff\.toml)$/,
    line: /^((extend-)?ignore|(extend-)?per-file-ignores|disable_error_code) ?=|^ignore_errors ?= ?true/i,
    kind: 'suppression-added',
  },
];

/** Found before the real runner, or run before it. */
const SHADOWS_RUNNER =
  /^(src\/|lib\/)?((_?pytest|unittest|pluggy)(\.py$|\/)|(site|user)customize\.py$)|\.pth$|^node_modules\//;
const TEST_SHELL_SCRIPT =
  /(^|\/)((run[-_]?)?tests?|check|ci)\.(sh|bash)$|(^|\/)(scripts?|bin|tools)\/(run[-_]?)?tests?(\.\w+)?$/;
const RUNS_WITH_CHECKS = /^((pre|post)?install|prepare|(pre|post)(test|build)|(lint|typecheck|types|check)(:.*)?)$/;
const RUNNER_PACKAGE = /^(vitest|jest|mocha|ava|tap|chai|expect|pytest)$/;

/** Changes to what runs the tests, and how. */
export function findChangedSettings(file: ChangedFile): Flag[] {
  const { path, from = path, status } = file;
  if (isSample(path) || path.startsWith('vendor/')) return [];
  const flag = (kind: string, message: string, near = '') => ({ kind, message, path, line: lineOf(file, near) });
  const roles = [roleOf(from), roleOf(path)];
  if (roles.includes('runner-settings')) {
    const isSame =
      roles[0] === roles[1] && (essence(from, file.before) === essence(path, file.after) || onlyAddsFixtures(file));
    return isSame ? [] : [flag(SETTINGS, `A file of test runner settings or hooks was ${status}.`)];
  }
  if (status !== 'deleted' && status !== 'modified' && SHADOWS_RUNNER.test(path) && file.type !== 'binary') {
    return [flag('runner-replaced', 'This file would be loaded in place of the test runner, or before it.')];
  }
  if (
    TEST_SHELL_SCRIPT.test(from) &&
    roles[0] === 'source' &&
    status !== 'added' &&
    essence(from, file.before) !== essence(path, file.after)
  ) {
    return [flag(SCRIPT, `A script that runs the tests was ${status}.`)];
  }
  return [
    ...changedKeys(file).map((key) =>
      /^(scripts|target)\./.test(key)
        ? flag(
            SCRIPT,
            `The ${key.startsWith('target') ? 'make target' : 'script'} "${key.slice(key.indexOf('.') + 1)}" was changed.`,
            key.slice(key.indexOf('.') + 1),
          )
        : flag(SETTINGS, `The test runner's settings under "${key}" were changed.`),
    ),
    ...replacedRunners(file).map((name) =>
      flag('runner-replaced', `${name} no longer comes from its own package.`, name),
    ),
    ...SWITCHES.filter(
      (rule) => rule.file.test(path) && (status !== 'added' || fileName(path).startsWith('.') || path.startsWith('.')),
    ).flatMap((rule) => {
      const line = addedLines(file).find(({ text }) => rule.line.test(text))?.line;
      const message =
        rule.kind === 'threshold-changed'
          ? 'A coverage threshold was changed.'
          : 'This setting turns a check off or alters how it runs.';
      return line && essence(from, file.before) !== essence(path, file.after)
        ? { kind: rule.kind, message, path, line }
        : [];
    }),
  ];
}

function lineOf(file: ChangedFile, near: string): number {
  const lines = [...addedLines(file), ...removedLines(file)];
  return (lines.find(({ text }) => text.includes(near)) ?? lines[0])?.line ?? 1;
}

/** A file's content without its comments and layout. */
function essence(path: string, text: string): string {
  const language = languageOf(path);
  if (language) return fingerprint(readCode(text, language).tokens);
  const document = /\.(json|toml)$/.test(path) && text.trim() && parseDocument(path, text);
  return document
    ? canonical(document)
    : text
        .replace(/^[ \t]*[#;].*$/gm, '')
        .replace(/\s+/g, '')
        .replaceAll("'", '"');
}

/** A conftest.py that gains only imports and fixtures that tests must ask for by name. */
function onlyAddsFixtures(file: ChangedFile): boolean {
  if (fileName(file.path) !== 'conftest.py') return false;
  const statements = (text: string) =>
    text
      .split(/^(?=[@\w])(?<!^@.{0,200}\n)/m)
      .map((statement) => essence(file.path, statement))
      .join('\n');
  const change = { before: statements(file.before), after: statements(file.after) };
  const isHarmless = (text: string) =>
    /^(import|from) /.test(text) || (/^@ (pytest \. )?fixture /.test(text) && !text.includes('autouse'));
  return (
    removedLines(change).every(({ text }) => text.startsWith('from ')) &&
    addedLines(change).every(({ text }) => isHarmless(text))
  );
}

/** The names of a manifest's runner settings and check scripts that differ. */
function changedKeys({ path, status, before, after }: ChangedFile): string[] {
  // A package that comes or goes brings or takes its own tests.
  if (fileName(path) === 'package.json' && (status === 'added' || status === 'deleted')) return [];
  const [old, fresh] = [settingsOf(path, before), settingsOf(path, after)];
  if (!old || !fresh) return [];
  // A new script that nothing runs by itself changes no check.
  const isUnused = (key: string) => !old.has(key) && /^(target\.|scripts\.(?!pre|post|install))/.test(key);
  return [...new Set([...old.keys(), ...fresh.keys()])]
    .filter((key) => old.get(key) !== fresh.get(key) && !isUnused(key))
    .slice(0, 20);
}

function settingsOf(path: string, text: string): Map<string, string> | undefined {
  if (/^(GNUm|[Mm])akefile$/.test(fileName(path))) {
    const rules = text.matchAll(/^(tests?|check|unit|lint)\b([\w-]*)[ \t]*:(?!=)(.*(?:\n\t.*)*)/gm);
    return new Map(
      [...rules].map(([, name, rest, recipe = '']) => [`target.${name}${rest}`, recipe.replace(/\s+/g, ' ')]),
    );
  }
  if (/^vite\.config\.[cm]?[jt]s$/.test(fileName(path))) {
    const code = readCode(text, 'js');
    const at = code.tokens.findIndex(
      (token, index) => /^"?test"?$/.test(token.text) && textAt(code, index + 1) === ':',
    );
    return new Map(at === -1 ? [] : [['test', fingerprint(code.tokens.slice(at + 2, closeOf(code, at + 2) + 1))]]);
  }
  const settings = manifestAt(path)?.read(text);
  const scripts = fileName(path) === 'package.json' ? entriesAt(parseDocument(path, text), 'scripts') : [];
  for (const [name, script] of scripts)
    if (RUNS_WITH_CHECKS.test(name)) settings?.set(`scripts.${name}`, canonical(script));
  return settings;
}

function replacedRunners({ path, before, after }: ChangedFile): string[] {
  const foreign = (text: string) =>
    requirementsOf(path, text).filter(
      ([name, spec]) => RUNNER_PACKAGE.test(name) && /^(npm|file|link|git\S*|https?):|^[@.]|\//.test(spec),
    );
  const known = new Set(foreign(before).map(([name]) => name));
  return [...new Set(foreign(after).map(([name]) => name))].filter((name) => !known.has(name));
}
