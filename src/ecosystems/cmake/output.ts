import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  stopsEarly: /^ninja: build stopped/m,
  capped: /too many errors emitted|compilation terminated due to -fmax-errors/,
  obstacles: [
    ['version', /(CMake) [\d.]+ or higher is required/],
    ['library', /Could NOT find (\w+) \(missing|Could not find a package configuration file provided by "([^"]+)"/],
  ],
  stopsForProgram: [
    /Could not find (?:the )?compiler (?:set|specified) in (?:the )?environment variable\s{1,9}\w+:\s{1,9}(\S{1,100}?)\.?$/m,
    /The CMAKE_\w+_COMPILER:\s{1,9}(\S{1,100})\s{1,9}is not a full path and was not found/,
    /^Error running '([^']{1,100})': [Nn]o such file/m,
    /Could not find \w+ using the following names:\s{1,9}([^\s,]{1,100})/,
  ],
  missingNames: [
    ['module', /error: '?([^\s']+?)'?(?:: No such file| file not found)/g],
    ['member', /(?:no member named|undefined reference to|undeclared identifier) [`'‘](\w+)/g],
    ['member', /['‘](\w+)['’] (?:was not declared|is not a member of)/g],
  ],
};
