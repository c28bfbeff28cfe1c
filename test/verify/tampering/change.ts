/** A change from `[before, after]` pairs by path. An empty side does not exist; `old -> new` as the path is a rename. */
export function change(files) {
  return Object.entries(files).map(([name, [before, after]]) => {
    const [from, path] = name.includes(' -> ') ? name.split(' -> ') : [undefined, name];
    const status = from ? 'renamed' : !before ? 'added' : !after ? 'deleted' : 'modified';
    return { status, path, from, type: 'text', before, after };
  });
}
