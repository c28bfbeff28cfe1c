const MAX_CHARACTERS = 3000;

/** Levels of detail, from the coarsest: how many folders deep to go, and how many names to list in each. */
const LEVELS = [
  { depth: 1, names: 8 },
  { depth: 1, names: 25 },
  { depth: 2, names: 12 },
  { depth: 2, names: 40 },
  { depth: 3, names: 40 },
  { depth: 6, names: 40 },
];

/** An outline of a repository's files for the planner: as detailed as fits, with counts for what is left out. */
export function repositoryMap(paths: string[]): string {
  let best = '';
  for (const { depth, names } of LEVELS) {
    const map = draw(paths, depth, names);
    if (best && map.length > MAX_CHARACTERS) break;
    best = map;
  }
  return best.length > MAX_CHARACTERS ? `${best.slice(0, best.lastIndexOf('\n', MAX_CHARACTERS))}\n…` : best;
}

function draw(paths: string[], depth: number, names: number): string {
  const folders = Map.groupBy(paths, (path) => path.slice(0, folderEnd(path, depth)));
  const lines = [...folders].map(([folder, inside]) => {
    const start = folder ? folder.length + 1 : 0;
    const children = new Set<string>();
    for (const path of inside) {
      if (children.add(path.slice(start, path.indexOf('/', start) + 1 || undefined)).size > names) break;
    }
    const more = children.size > names ? ` … (${inside.length} files in all)` : '';
    return `${folder || '.'}/: ${[...children].slice(0, names).join(' ')}${more}`;
  });
  return lines.sort().join('\n');
}

/** Where the name of a path's folder ends, going no more than `depth` folders down. */
function folderEnd(path: string, depth: number): number {
  let end = 0;
  for (let level = 0; level < depth; level++) end = Math.max(end, path.indexOf('/', end + 1));
  return end;
}
