import { collect } from '../../ecosystems/index.ts';
import type { ObstacleKind, ObstaclePattern } from '../../ecosystems/shared/output.ts';
import { findToolchain } from '../../environment/toolchains/catalog.ts';
import { keepEnds, oneLine } from '../../text/strings.ts';
import { NO_SUCH_PROGRAM } from './absent.ts';
import { plainOutput } from './plain.ts';

/** Something that a command lacked, going by its output. The code under test can print anything, so it is only a lead. */
export interface Obstacle {
  kind: ObstacleKind;
  name?: string | undefined;
  /** The line that shows it. */
  line: string;
}

const MAX_READ_CHARACTERS = 100_000;
const CONFIG = '.github/agent.yml';

const PATTERNS: ObstaclePattern[] = [
  ...collect(({ output }) => output?.obstacles),
  ...NO_SUCH_PROGRAM.map((pattern): ObstaclePattern => ['program', pattern]),
  ['file', /(?:^|[\s'"/])(\.env(?:\.\w+)?)['"]?: (?:not found|No such file)|ENOENT.{0,200}[/'](\.env(?:\.\w+)?)'/],
  ['program', /Cannot connect to the (Docker) daemon/],
  ['library', /fatal error: '?([\w./+-]+\.h(?:pp)?)(?:: No such file|' file not found)/],
  ['library', /cannot find -l([\w+-]+)|\b(lib[\w.+-]+): cannot open shared object file/],
  ['library', /Package '?([\w.+-]+)'?,? (?:was not found in the pkg-config|required by .* not found)/],
  [
    'host',
    /(?:ENOTFOUND|EAI_AGAIN) ([\w.-]+)|Could not resolve host:? ([\w.-]+)|could not translate host name "([^"]+)"/,
  ],
  ['host', /dial tcp: lookup ([\w.-]+)|Failed to resolve '([\w.-]+)'/],
  [
    'host',
    /Temporary failure in name resolution|Name or service not known|[Nn]etwork is unreachable|ENETUNREACH|failed to lookup address/,
  ],
  ['credentials', /\b401 \(?Unauthorized|could not read Username for '([^']+)'|Permission denied \(publickey\)/],
  ['service', /^Service (.{1,100}) did not become ready\./],
  [
    'service',
    /ECONNREFUSED ([\w.:]+)|\b([\w.-]+:\d+)\b.*[Cc]onnection refused|\b(port \d+).*[Cc]onnection refused|Connection to (\S+) refused/,
  ],
  [
    'service',
    /[Cc]onnection refused|ECONNREFUSED|Can't connect to (?:local )?(?:MySQL )?server|connection to server on socket/,
  ],
  ['variable', /\b([A-Z][A-Z\d_]+): (?:unbound variable|parameter (?:null or )?not set)/],
  [
    'variable',
    /[Ee]nv(?:ironment)? var(?:iable)?(?: not found)?:? ["'`]?([A-Z][A-Z\d_]{2,})\b(?!\S* to (?:ignore|disable|enable|skip|suppress|silence|hide|show|see|opt|turn|override)\b)/,
  ],
  [
    'variable',
    /\b([A-Z][A-Z\d]*_[A-Z\d_]+)["'`]? (?:environment variable )?(?:is not set|must be set|not set|is required)/,
  ],
];

/** For each kind, what happened and what to do. The earlier kinds tend to cause the later ones. */
const EXPLANATIONS: Record<ObstacleKind, (name: string) => [cause: string, remedy: string]> = {
  version: (name) => [
    `It needs another version of ${name.trim() || 'its toolchain'}`,
    `Name the version under "toolchains:" in ${CONFIG}; the operator's TOOLCHAINS must allow fetching it.`,
  ],
  library: (name) => [
    `The C header or library${name} is missing`,
    `Name the library under "toolchains:" in ${CONFIG}, or have the operator install it.`,
  ],
  program: (name) => [
    `The program${name} is not installed`,
    findToolchain(name.trim())
      ? `Name it under "toolchains:" in ${CONFIG}.`
      : `Declare it as a dependency, or install it under "setup:" in ${CONFIG}.`,
  ],
  host: (name) => [
    `The host${name} cannot be reached`,
    `Checks have no network: fetch what they need under "setup:" in ${CONFIG}, from hosts that the operator's REGISTRIES allows.`,
  ],
  credentials: (name) => [
    `A server${name && ` at${name}`} asks for credentials`,
    "Commands get no secrets: the operator must add the registry to the server's own settings.",
  ],
  lockfile: () => ['A lockfile is out of step with its manifest', 'Update the lockfile and commit it.'],
  package: (name) => [
    `The registry does not have the package${name.replace(/%2F/i, '/')}`,
    `Correct the dependency, have the operator add its registry, or install without it under "setup:" in ${CONFIG}.`,
  ],
  service: (name) => [
    `A server${name && ` (${name.trim()})`} does not answer`,
    `Start it under "services:" in ${CONFIG}.`,
  ],
  file: (name) => [
    `The file${name} is not committed`,
    `Make it in the check's own command, under "checks:" in ${CONFIG}.`,
  ],
  variable: (name) => [`The variable${name} is not set`, `Set it under "env:" in ${CONFIG}.`],
  module: (name) => [
    `The module${name} is not installed`,
    `Declare it as a dependency, or install it under "setup:" in ${CONFIG}.`,
  ],
};
const IN_ORDER = Object.keys(EXPLANATIONS).flatMap((kind) => PATTERNS.filter(([own]) => own === kind));

/** The most telling obstacle that some output shows. */
export function findObstacle(output: string): Obstacle | undefined {
  // A tool carries on after a warning, so that is not what stopped it.
  const lines = plainOutput(keepEnds(output, MAX_READ_CHARACTERS))
    .split('\n')
    .filter((line) => !/^\W*(?:\w+ )?warn(?:ing)?\b(?!.*(?:Retrying|Requires-))/i.test(line));
  for (const [kind, pattern] of IN_ORDER) {
    const line = lines.findLast((one) => pattern.test(one));
    if (line) return { kind, name: pattern.exec(line)?.slice(1).find(Boolean), line };
  }
  return undefined;
}

/** An obstacle's cause, the line that shows it, and its remedy, as sentences. */
export function describeObstacle({ kind, name, line }: Obstacle): string {
  const [cause, remedy] = EXPLANATIONS[kind](name ? ` ${name}` : '');
  return `${cause}: "${oneLine(line, 200).replace(/\.$/, '')}". ${remedy}`;
}

/** Why a command failed and what to do, as far as its output tells. `otherwise` is the remedy if it shows no obstacle. */
export function explainOutput(output: string, otherwise: string): string {
  const obstacle = findObstacle(output);
  if (obstacle) return describeObstacle(obstacle);
  const line = tellingLine(output);
  return line ? `It says: "${line}". ${otherwise}` : `It prints nothing. ${otherwise}`;
}

/** The first line that reports an error in words, or else the last line. */
export function tellingLine(output: string): string {
  const lines = plainOutput(keepEnds(output, MAX_READ_CHARACTERS))
    .split('\n')
    .filter((line) => /\p{L}/u.test(line));
  const isError = (line: string) =>
    /(?:error|exception|fatal|panic)\b(?:\[\w+)?[\]:! ].*\w \S+ \w/i.test(line) &&
    !/^\s*(?:at|raise|throw) /.test(line);
  return oneLine(lines.find(isError) ?? lines.at(-1) ?? '', 200);
}
