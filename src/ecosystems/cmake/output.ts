import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  stopsEarly: /^ninja: build stopped/m,
  capped: /too many errors emitted|compilation terminated due to -fmax-errors/,
  obstacles: [
    ['version', /(CMake) [\d.]+ or higher is required/],
    ['library', /Could NOT find (\w+) \(missing|Could not find a package configuration file provided by "([^"]+)"/],
  ],
  missingNames: [
    ['module', /error: '?([^\s']+?)'?(?:: No such file| file not found)/g],
    ['member', /(?:no member named|undefined reference to|undeclared identifier) [`'‘](\w+)/g],
    ['member', /['‘](\w+)['’] (?:was not declared|is not a member of)/g],
  ],
};
