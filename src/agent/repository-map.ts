const MAX_CHARACTERS = 3000;

/** A few lines that say where things are: as deep as fits, with counts for what is folded away. */
export function repositoryMap(paths: string[]): string {
  let best = '';
  for (const [depth, names] of [
    [1, 8],
    [1, 25],
    [2, 12],
    [2, 40],
    [3, 40],
    [6, 40],
  ] as const) {
    const map = draw(paths, depth, names);
    if (best && map.length > MAX_CHARACTERS) break;
    best = map;
  }
  return best.length > MAX_CHARACTERS ? `${best.slice(0, best.lastIndexOf('\n', MAX_CHARACTERS))}\n…` : best;
}

function draw(paths: string[], depth: number, names: number): string {
  const folders = Map.groupBy(paths, (path) => path.split('/').slice(0, -1).slice(0, depth).join('/'));
  const lines = [...folders].map(([folder, inside]) => {
    const start = folder ? folder.length + 1 : 0;
    const children = [...new Set(inside.map((path) => path.slice(start).replace(/\/.*/s, '/')))];
    const more = children.length > names ? ` … (${inside.length} files in all)` : '';
    return `${folder || '.'}/: ${children.slice(0, names).join(' ')}${more}`;
  });
  return lines.sort().join('\n');
}
