import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  obstacles: [
    ['version', /Your (Ruby) version is \S+ but|requires (?:a )?([Rr]uby) version/],
    ['library', /Can't find the '(\S+\.h)'? header/],
    ['package', /Could not find gem '([^']+)'/],
    ['lockfile', /lockfile can't be updated because frozen mode is set/],
    ['variable', /key not found: "([A-Z][A-Z\d]*_[A-Z\d_]+)"/],
    ['module', /cannot load such file -- (\S+)/],
  ],
  wrongVersion: { ruby: /SyntaxError|undefined method|uninitialized constant/ },
  missingNames: [
    ['module', /cannot load such file -- (\S+)/g],
    ['member', /(?:uninitialized constant |undefined method [`'](?![^\n]* for nil))([\w:]*\w)/g],
    ['variable', /undefined local variable or method [`'](\w+)/g],
  ],
};
