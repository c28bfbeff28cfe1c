/**
 * The name of the repository at `url`, if the operator's `pairs` (such as `acme/app=acme/library`) let `parent` have it as
 * a submodule. An installation's token reaches one owner, so it must be on the parent's host and have the parent's owner.
 */
export function listedSubmodule(
  pairs: string[],
  parent: { owner: string; repo: string },
  parentUrl: string,
  url: string,
): string | undefined {
  const address = URL.parse(url.toLowerCase());
  const [, owner, name] = /^\/([^/]+)\/([^/]+?)(?:\.git)?$/.exec(address?.pathname ?? '') ?? [];
  if (address?.hostname !== new URL(parentUrl).hostname || owner !== parent.owner.toLowerCase()) return undefined;
  const isListed = [parent.repo.toLowerCase(), '*'].some((repo) => pairs.includes(`${owner}/${repo}=${owner}/${name}`));
  return isListed ? name : undefined;
}
