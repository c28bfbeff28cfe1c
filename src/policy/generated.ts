import { fileName } from '../text/lines.ts';

const LOCKFILE =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|go\.(work\.)?sum|gradle\.lockfile|pylock\.toml|(yarn|deno|Cargo|poetry|uv|pdm|Pipfile|Gemfile|composer|flake)\.lock)$/;
const GENERATED_NAME =
  /\.min\.(js|css)$|\.([cm]?js|css|ts)\.map$|\.pb\.(go|cc|h)$|_pb2(_grpc)?\.pyi?$|[._]generated\.\w+$/;
const GENERATED_FOLDER = /(^|\/)(dist|node_modules|__generated__)\/|^vendor\//;
const GENERATED_HEADER = /^[ \t]*(\/\/|#|\/?\*+|<!--).{0,80}(@generated\b|generated\b.{0,120}\bdo not (edit|modify))/im;

export const isLockfile = (path: string): boolean => LOCKFILE.test(fileName(path));

/** Whether a program wrote the file, going by its path and, if given, the start of its content. Lockfiles count. */
export function isGenerated(path: string, content = ''): boolean {
  return (
    isLockfile(path) ||
    GENERATED_NAME.test(path) ||
    GENERATED_FOLDER.test(path) ||
    GENERATED_HEADER.test(content.slice(0, 1000))
  );
}
