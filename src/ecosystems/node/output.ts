import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  diagnostics: [
    // ESLint's and Stylelint's default format.
    /^ +(?<line>\d+):(?<column>\d+) +(?<severity>error|warning|✖|⚠) +(?<message>.+)/gm,
    // Biome.
    /^(?<path>\S+?)(?::(?<line>\d+):(?<column>\d+))? [\w/]+ +(?:FIXABLE +)?━+\n\n {2}(?<severity>[×✖!⚠iℹ]) (?<message>.+)/gm,
    // Oxlint.
    /^ {2}(?<severity>[×x⚠!]) (?<message>.+)\n +(?:╭─|,-)\[(?<path>.+?):(?<line>\d+):(?<column>\d+)\]/gm,
    // Prettier.
    /^\[warn\] (?!Code style issues|Ignored unknown)(?<path>.+\.\w+)$/gm,
    /^\[error\] (?<path>.+?\.\w+): (?<message>.+?)(?: \((?<line>\d+):(?<column>\d+)\))?$/gm,
    // `deno check` and `deno fmt --check`.
    /^(?:error: )?(?<message>TS\d+ \[ERROR\]: .+)\n(?:.+\n){0,12}? +at (?<path>.+?):(?<line>\d+):(?<column>\d+)$/gm,
    /^from (?<path>.+\.\w+):$/gm,
  ],
  deniesWarnings: /--max-warnings[= ]0\b|--error-on-warnings|--deny-warnings/,
  redForWarnings: /found too many warnings|Max warnings exceeded|Some warnings were emitted/,
  // The compiler checks no types while any file has a syntax error, and the task runners stop at a red package.
  stopsEarly: /error TS1\d{3}:|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|run failed: command +exited/,
  capped: /^Diagnostics not shown: \d+/m,
  obstacles: [
    ['version', /The engine "(\w+)" is incompatible with this module/],
    ['version', /This version of \w+ requires at least (Node)\.js/],
    ['version', /^npm (?:error|ERR!) notsup Required: +\{"(\w+)"/],
    ['version', /Your (\w+) version is incompatible with/],
    ['package', /\b404\b.* '(\S+)' is not in (?:this|the npm) registry/],
    ['package', /No matching version found for (\S+?)\.?(?: |$)/],
    ['package', /ERR_PNPM_FETCH_404.*\/([^/\s]+): Not Found/],
    [
      'lockfile',
      /can only install packages when your|ERR_PNPM_OUTDATED_LOCKFILE|lockfile (?:needs to be|would have been) (?:updated|modified)/,
    ],
    ['version', /compiled against a different (Node\.js) version/],
    ['credentials', /\bcode E40[13]\b|ERR_PNPM_FETCH_40[13]/],
    ['variable', /Failed to replace env in config: \$\{(\w+)/],
    ['program', /\bspawn(?:Sync)? (\S+) ENOENT/],
    ['program', /Executable doesn't exist at \S*\/([^/\s]+)/],
    ['module', /Cannot find (?:module|package) '([^'./][^']*)'/],
  ],
  wrongVersion: {
    node: /is not (?:a function|a constructor|defined)|SyntaxError|Unexpected token|No such built-in module|ERR_REQUIRE_ESM|ERR_UNKNOWN_FILE_EXTENSION|bad option/,
  },
  missingNames: [
    ['module', /(?:cannot find (?:module|package)|failed to resolve import) ['"]([^'"\n]+)/gi],
    ['module', /Failed to load url (\S+)/g],
    ['member', /(?:export named|no exported member(?: named)?) ['"]([\w$]+)/gi],
    ['member', /([\w$]+)\)? is not a (?:function|constructor)/g],
    ['member', /Property '([\w$]+)' does not exist/g],
    ['variable', /([\w$]+) is not defined/g],
    ['variable', /Cannot find name '([\w$]+)'/g],
  ],
};
