import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  diagnostics: [
    // Pyright.
    /^ {2}(?<path>\S.*?):(?<line>\d+):(?<column>\d+) - (?<severity>error|warning|information): (?<message>.+)/gm,
    // Black and Ruff.
    /^[Ww]ould reformat:? (?<path>.+)/gm,
    /^error: cannot format (?<path>.+?): (?<message>.+)/gm,
    // isort.
    /^ERROR: (?<path>.+?) (?<message>Imports are incorrectly sorted.*)/gm,
  ],
  stopsEarly: /errors prevented further checking/,
  obstacles: [
    ['version', /requires a different (Python)|requires (Python) ?[><=~]|Requires-(Python) [><=~]/],
    ['version', /(Python) version \S+ is not supported by the project|No interpreter found for (Python)/],
    ['library', /(pg_config) executable not found|Can not find valid (pkg-config) name/],
    ['package', /No matching distribution found for (\S+)|Because (\S+) was not found in the package registry/],
    ['lockfile', /The lockfile at \S+ needs to be updated|changed significantly since \S+ was last generated/],
    ['service', /Can't create a connection to host (\S+ and port \d+)/],
    ['variable', /KeyError: '([A-Z][A-Z\d]*_[A-Z\d_]+)'/],
    ['module', /No module named '?([\w.]+)/],
  ],
  wrongVersion: {
    python:
      /SyntaxError|ImportError|ModuleNotFoundError|has no attribute|unsupported operand type\(s\) for \||unexpected keyword argument|is not subscriptable/,
  },
  missingNames: [
    ['module', /No module named '([^'\n]+)/g],
    ['member', /(?:cannot import name|(?<!'NoneType' object )has no attribute|unexpected keyword argument) '(\w+)/g],
    ['variable', /name '(\w+)' is not defined/g],
  ],
};
