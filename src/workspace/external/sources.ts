import type { LfsObject } from './lfs-pointers.ts';

/**
 * Where a workspace gets its external content: the submodules and Git LFS files, of which a commit holds only pointers.
 * A method that cannot give what is asked for throws a `UserError`, whose words go into the evidence.
 */
export interface ExternalSources {
  /** The commits whose `.gitmodules` are believed, the first before the others. A change is never among them. */
  bases: string[];
  /** The repository's own address, which a submodule's may be relative to. */
  origin: string | undefined;
  /** A folder of git objects that holds a submodule's commit. `url` is absent if no base names the submodule. */
  submodule(commit: string, url: string | undefined): Promise<string>;
  /** The file that holds an object's content, for each object that there is one for. */
  lfsFiles(objects: LfsObject[]): Promise<Map<string, string>>;
  /** What to do about an object that `lfsFiles` left out. */
  lfsRemedy: string;
  close(): Promise<void>;
}

/** A submodule or Git LFS file that a checkout has only the pointer of, or a file whose content a clone lacks. */
export interface MissingContent {
  kind: 'submodule' | 'lfs' | 'file';
  path: string;
  /** The cause and the remedy, as sentences. */
  why: string;
}
