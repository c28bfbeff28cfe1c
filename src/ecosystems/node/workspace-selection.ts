import { posix } from 'node:path';
import picomatch from 'picomatch';
import { z } from 'zod';
import type { Package, Packages } from './packages.ts';

/** Where a command says that a script is to run. */
interface Selection {
  program: string;
  script: string;
  folder?: string;
  selectors: string[];
  every: boolean;
}

/** Where the command stands: in a package and, unless it is a check's own, in one of its scripts. */
export interface Caller {
  here: Package;
  origin: string | undefined;
}

const INCLUDES_ROOT = /^\s*include-?workspace-?root\s*[=:]\s*(?!\s|false)/im;
/** Dependents, changed packages and variables. */
const COMPUTED = /^!?$|\.\.\.|[[{^$]/;

/** The packages that a command chooses. Nothing unless that is certain, since one left out is a suite that never runs. */
export function chosenBy(selection: Selection, { here, origin }: Caller, packages: Packages): Package[] | undefined {
  const { program, script, folder, selectors, every } = selection;
  if (!every && selectors.length === 0) return packages.all.filter(({ dir }) => dir === pathFrom(here, folder ?? '.'));
  if (folder !== undefined || (program === 'lerna' && lernaKnowsMore(packages))) return undefined;

  const { root, tree } = packages;
  const includesRoot =
    (program === 'yarn' && every && packages.berry) ||
    INCLUDES_ROOT.test(`${tree.text('.npmrc')}\n${tree.text('pnpm-workspace.yaml')}`);
  const chosen = selectors.length > 0 ? select(selection, here, packages.all) : packages.workspaces;
  // The tools differ on when the root takes part. That matters unless its script is the very one that is calling.
  const rootMatters = Object.hasOwn(root.scripts, script) && !(here === root && origin === script);
  return rootMatters && (includesRoot || chosen?.includes(root)) ? undefined : chosen?.filter((one) => one !== root);
}

function pathFrom(here: Package, path: string): string {
  return posix.join(here.dir, path).replace(/^\.\/?$|\/$/, '');
}

function select({ program, selectors }: Selection, here: Package, all: Package[]): Package[] | undefined {
  if (selectors.some((selector) => COMPUTED.test(selector))) return undefined;
  const matching = (selector: string) => {
    // In a name, `*` spans the slash after a scope. Only npm takes a bare word for a folder, and then for its children too.
    const isNamed = picomatch(selector, { bash: true });
    const path = pathFrom(here, selector) || '.';
    const isAt = picomatch(program === 'npm' ? [path, `${path}/*`] : selector.startsWith('.') ? path : []);
    return all.filter(({ name, dir }) => selector === '*' || isNamed(name ?? '') || isAt(dir || '.'));
  };
  const wanted = selectors.filter((selector) => !selector.startsWith('!')).map(matching);
  const unwanted = selectors.filter((selector) => selector.startsWith('!')).map((word) => matching(word.slice(1)));
  // The tool has some other reading of a selector that matches nothing here, such as a name without its scope.
  if ([...wanted, ...unwanted].some((matches) => matches.length === 0)) return undefined;
  const [kept, dropped] = [new Set(wanted.length > 0 ? wanted.flat() : all), new Set(unwanted.flat())];
  return all.filter((one) => kept.has(one) && !dropped.has(one));
}

/** Lerna may have packages of its own, and takes dependencies between tasks from Nx's settings. */
function lernaKnowsMore({ tree, all, workspaces }: Packages): boolean {
  const settings = z.object({ packages: z.array(z.string().min(1)).default([]) });
  const own = settings.safeParse(tree.has('lerna.json') ? tree.parse('lerna.json', JSON.parse) : {}).data;
  if (!own || tree.has('nx.json') || all.some(({ json }) => 'nx' in json)) return true;
  const isListed = picomatch(own.packages.map((pattern) => posix.join(pattern, 'package.json')));
  return tree.paths.some((path) => isListed(path) && !workspaces.some((known) => known.path === path));
}
