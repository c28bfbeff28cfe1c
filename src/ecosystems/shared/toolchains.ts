import type { Origin } from '../../text/origin.ts';

/** What a repository asks for: a language's toolchain, a plain program, a server or a C library. */
export interface WantedToolchain {
  /** Such as `node`, `postgresql` or `libpq`. A program's name, such as `mvn`, stands for its toolchain. */
  name: string;
  /** As the repository writes it: a version, the start of one, a range or a word such as `lts/*`. Absent if any will do. */
  version?: string | undefined;
  from?: Origin | undefined;
  /** It only says which version to take, should another request ask for the toolchain. */
  versionOnly?: boolean;
}
