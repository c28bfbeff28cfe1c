/** How to read what a language's tools print. The patterns see text without colours, with paths from the root. */
export interface OutputPatterns {
  /**
   * Its tools' own shapes of a diagnostic, with the flags `gm` and the groups `path`, `line`, `column`, `severity` and
   * `message`. Without `path` the file is the last one named on a line of its own. Without `severity` it is an error.
   */
  diagnostics?: RegExp[];
  /** Matches a command whose warnings make it red. */
  deniesWarnings?: RegExp;
  /** Matches the output of a tool that is red for its warnings, if it reports no error. */
  redForWarnings?: RegExp;
  /** Matches the output of a tool that leaves some code unread until the errors that it reports are fixed. */
  stopsEarly?: RegExp;
  /** Matches the output of a tool that has found more than it shows. */
  capped?: RegExp;
  obstacles?: ObstaclePattern[];
  /** How a tool gives up for want of a program, which is the first group. These may span lines. */
  stopsForProgram?: RegExp[];
  /**
   * How code fails that refers to something which is not there, with the flag `g` and the name as the first group. A
   * `variable` is a bare name in a language where no other file could supply it.
   */
  missingNames?: [kind: 'module' | 'member' | 'variable', pattern: RegExp][];
  /** By toolchain, how code fails that was written for another version of it. A plain bug can look the same. */
  wrongVersion?: Record<string, RegExp>;
}

/**
 * What a command lacked.
 * - `library`: a C header or library.
 * - `version`: another version of a toolchain.
 * - `package`: one that the registry does not have. `module` is one that is not installed.
 * - `file`: one of settings that git ignores, such as `.env`.
 * - `host`: one beyond the sandbox. `service` is a server that should be listening inside it.
 */
export type ObstacleKind =
  | 'program'
  | 'library'
  | 'version'
  | 'host'
  | 'credentials'
  | 'package'
  | 'lockfile'
  | 'service'
  | 'file'
  | 'variable'
  | 'module';

/** A kind of obstacle, and a line that shows it. The pattern's first group names what was lacking. */
export type ObstaclePattern = [kind: ObstacleKind, pattern: RegExp];
