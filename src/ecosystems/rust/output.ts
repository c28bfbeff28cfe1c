import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  diagnostics: [/^Diff in (?<path>.+?)(?::| at line )(?<line>\d+):$/gm],
  stopsEarly: /^error: could not compile /m,
  obstacles: [
    ['version', /requires (rustc) \d|feature `edition\d+` is required/],
    ['library', /The system library `([^`]+)` required by crate|Could not find directory of (OpenSSL)/],
    ['program', /linker `([^`]+)` not found|no such (?:sub)?command: `([^`]+)`|'(cargo-\w+)' is not installed/],
    ['package', /no matching package (?:named `([^`]+)` )?found/],
    ['lockfile', /lock file .* --locked was passed/],
    ['variable', /environment variable `(\w+)` not defined/],
  ],
  wrongVersion: { rust: /E0658|E0554|use of unstable library feature|no (?:method|function or associated item) named/ },
  missingNames: [
    [
      'member',
      /(?:unresolved import|could not find|cannot find [a-z ,]+|no [a-z ]+ named|no field|undeclared type) `([\w:]+)`/g,
    ],
  ],
};
