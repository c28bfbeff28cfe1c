import { matcher } from '../ecosystems/index.ts';
import { fileName } from '../text/lines.ts';

const isLockfileName = matcher(({ files }) => files?.lockfiles, /^(composer|flake)\.lock$/);
const isGeneratedPath = matcher(
  ({ files }) => files?.generated,
  /[._]generated\.\w+$|(^|\/)(dist|__generated__)\/|^vendor\//,
);
const GENERATED_HEADER = /^[ \t]*(\/\/|#|\/?\*+|<!--).{0,80}(@generated\b|generated\b.{0,120}\bdo not (edit|modify))/im;

export const isLockfile = (path: string): boolean => isLockfileName(fileName(path));

/** Whether a program wrote the file, going by its path and, if given, the start of its content. Lockfiles count. */
export function isGenerated(path: string, content = ''): boolean {
  return isLockfile(path) || isGeneratedPath(path) || GENERATED_HEADER.test(content.slice(0, 1000));
}
