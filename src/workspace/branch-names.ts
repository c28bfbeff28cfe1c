/**
 * The names that one of Patchproof's branches may take, best first. Git keeps branches as files, so a branch named
 * `patchproof` rules out every name under it, and a name is no use if other branches lie under that.
 */
export function* branchNames(stem: string, existing: string[]): Generator<string, never> {
  const first = `patchproof${existing.includes('patchproof') ? '-' : '/'}${stem}`;
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? first : `${first}-${attempt}`;
    if (!existing.some((branch) => branch.startsWith(`${name}/`))) yield name;
  }
}
