import type { PathFilter } from './jobs.ts';

/** Whether a change to these paths starts a job with these filters. */
export function isTriggered(filters: PathFilter[], changed: string[]): boolean {
  const letsThrough = ({ kind, patterns }: PathFilter) =>
    changed.some((path) => matchesFilter(patterns, path) === (kind === 'paths'));
  return filters.length === 0 || filters.some(letsThrough);
}

/** Whether a path or a branch is among those that a list of GitHub's patterns names. The last pattern that matches decides. */
export function matchesFilter(patterns: string[], name: string): boolean {
  const last = patterns.findLast((pattern) => matchesPattern(pattern.replace(/^!/, ''), name));
  return last !== undefined && !last.startsWith('!');
}

/**
 * GitHub's patterns are not globs: `?` and `+` repeat the character before them. The positions that each part can reach
 * are tracked as a set, since a regular expression with many stars can take years.
 */
function matchesPattern(pattern: string, name: string): boolean {
  let reached = new Set([0]);
  for (const [, stars, atom = '', repeat] of pattern.matchAll(/(\*\*\/|\*+)|(\\.|\[[\w-]+\]|.)([?+]?)/gs)) {
    const next = new Set(stars || repeat === '?' ? reached : []);
    let isInside = false;
    for (let index = Math.min(...reached); index < name.length; index++) {
      const character = name.charAt(index);
      const fits = stars ? stars !== '*' || character !== '/' : matchesAtom(atom, character);
      isInside = fits && (reached.has(index) || (isInside && (stars !== undefined || repeat === '+')));
      if (isInside && (stars !== '**/' || character === '/')) next.add(index + 1);
    }
    if (next.size === 0) return false;
    reached = next;
  }
  return reached.has(name.length);
}

function matchesAtom(atom: string, character: string): boolean {
  if (atom.length <= 2) return atom.at(-1) === character;
  const ranges = [...atom.slice(1, -1).matchAll(/(.)(?:-(.))?/g)];
  return ranges.some(([, from = '', to = from]) => from <= character && character <= to);
}
