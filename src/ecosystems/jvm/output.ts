import type { OutputPatterns } from '../shared/output.ts';

export const output: OutputPatterns = {
  diagnostics: [
    // Maven's compiler plugin, and Checkstyle under Maven, Gradle or alone.
    /^(?:\[ant:\w+\] )?\[(?<severity>ERROR|WARN(?:ING)?)\] (?<path>\S+\.\w+):\[?(?<line>\d+)(?:[,:](?<column>\d+))?[\]:] (?<message>.+)/gm,
    // Kotlin's compiler.
    /^(?<severity>[ew]): (?<path>\S+):(?<line>\d+):(?<column>\d+) (?<message>.+)/gm,
    // Spotless.
    /^(?:\[ERROR\])? {4,6}(?<path>\S+\.\w+)\n(?:\[ERROR\])? +@@ /gm,
  ],
  redForWarnings: /warnings found and -Werror|You have \d+ Checkstyle violation|Checkstyle rule violations were found/,
  stopsEarly: /BUILD FAIL(?:URE|ED)|COMPILATION ERROR|^\d+ errors?$/m,
  capped: /only showing the first \d+ errors|Violations also present in/,
  obstacles: [
    [
      'version',
      /release version \d+ not supported|invalid (?:target|source) release|UnsupportedClassVersionError|Unsupported class file major version/,
    ],
    ['version', /Detected (JDK|Maven) [Vv]ersion.* is not in the allowed range|requires (Maven) version/],
    ['host', /UnknownHostException: ([\w.-]+)|Unknown host ([\w.-]+)/],
    ['host', /Cannot access \S+ \(https?:\/\/([\w.-]+)\S*\) in offline mode/],
    ['package', /Could not find artifact (\S+)|Could not find ([\w.-]+:[\w.-]+:[\w.-]*\w)/],
    ['program', /Cannot run program "([^"]+)"|Could not find a valid (Docker) environment/],
  ],
  wrongVersion: { java: /cannot find symbol|not supported in -source|preview feature|NoSuchMethodError/ },
  missingNames: [
    ['module', /package (\S+) does not exist/g],
    ['member', /symbol:\s+(?:\w+ )+?(\w+)(?=\(|\s*$)/gm],
    ['member', /(?:method|constructor) (\w+) in \w+ \S+ cannot be applied/g],
    ['member', /Unresolved reference:? '?(\w+)/g],
  ],
};
