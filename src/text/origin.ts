/** The place in a repository where something is written down. */
export interface Origin {
  path: string;
  /** Counted from 1. Absent where the whole file, or its mere presence, is the source. */
  line?: number;
}

/** As editors and terminals link it: `path:line`. */
export const formatOrigin = ({ path, line }: Origin): string => (line ? `${path}:${line}` : path);
