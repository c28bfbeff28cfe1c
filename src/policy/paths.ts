import picomatch from 'picomatch';

/** Why the App may never write a path, if it may not. Checked before each edit and again on the final diff. */
export function whyUnwritable(path: string): string | undefined {
  if (isGitMetadata(path)) return `${path} is git's own metadata.`;
  if (/^\.github\/workflows(\/|$)/i.test(path)) {
    return `${path} is a workflow, and the App does not hold GitHub's \`workflows\` permission.`;
  }
  return undefined;
}

export function isGitMetadata(path: string): boolean {
  return path.split('/').some((part) => part.toLowerCase() === '.git');
}

/** Tells whether a path is one of `patterns`, lies under one, or matches one as a glob. */
export function pathMatcher(patterns: string[]): (path: string) => boolean {
  const plain = patterns.map((pattern) => pattern.replace(/^\.?\/|\/$/g, '')).filter(Boolean);
  const matches = picomatch(plain, { dot: true, nonegate: true });
  return (path) => plain.some((name) => path === name || path.startsWith(`${name}/`)) || matches(path);
}
