/** One file of a change, as the pure rules see it. */
export interface ChangedFile {
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The new path; for a deletion, the old one. */
  path: string;
  /** The old path of a renamed file. */
  from?: string;
  type: 'text' | 'binary' | 'symlink' | 'submodule';
  /** Content, empty where the file does not exist on that side or is binary and not UTF-8. A link's content is its target. */
  before: string;
  after: string;
}
