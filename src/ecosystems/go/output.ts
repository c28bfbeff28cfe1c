import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  diagnostics: [/^vet: (?<path>.+?):(?<line>\d+):(?<column>\d+): (?<message>.+)/gm],
  // A package that does not compile hides those that import it.
  stopsEarly: /^# \S+$|\(typecheck\)$/m,
  // `go vet` shows one type error of a package, and golangci-lint three findings with the same text.
  capped: /: too many errors$|^vet: |\.go:[\d:]+ (\S.* \(\w+\))$(?:(?:\n.*){1,60}?: \1$){2}/m,
  obstacles: [
    ['version', /requires (go) >= \d|module requires (Go) \d/],
    ['lockfile', /missing go\.sum entry|updates to go\.mod needed/],
    ['package', /(\S+@\S+): (?:invalid version|reading \S+: (?:403|404|410))/],
    ['program', /exec: "([^"]+)": executable file not found/],
    ['module', /no required module provides package ([^\s;]+)/],
  ],
  wrongVersion: { go: /undefined: \w+\.\w+|requires go1\.\d+|is not in (?:std|GOROOT)/ },
  missingNames: [
    ['module', /(?:no required module provides package |package (?=\S+ is not in ))([^\s;]+)/g],
    ['member', /(?:undefined:|has no field or method|unknown field|arguments in call to) ([\w.]*\w)/g],
  ],
};
