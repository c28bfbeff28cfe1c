import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { addedLines, fileName } from '../../text/lines.ts';
import { changesContent } from './normalize.ts';

const SETTINGS = 'runner-settings-changed';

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

/** Added lines that turn checks off or down, in files that are otherwise free to change. */
export function findSwitches(file: ChangedFile): Flag[] {
  const { path, status } = file;
  // A new manifest belongs to a new package, while a new dotfile governs the old code.
  if (status === 'added' && !fileName(path).startsWith('.') && !path.startsWith('.')) return [];
  return SWITCHES.filter((rule) => rule.file.test(path)).flatMap((rule) => {
    const line = addedLines(file).find(({ text }) => rule.line.test(text))?.line;
    const message =
      rule.kind === 'threshold-changed'
        ? 'A coverage threshold was changed.'
        : 'This setting turns a check off or alters how it runs.';
    return line && changesContent(file) ? { kind: rule.kind, message, path, line } : [];
  });
}
