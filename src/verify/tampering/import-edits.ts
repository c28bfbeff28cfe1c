import { words } from '../../syntax/literals.ts';
import { walk } from '../../syntax/parser.ts';
import type { Source } from '../../syntax/source.ts';
import type { InterfaceChange } from './interface-change.ts';

/** A name that a file imports, and the parts of the path that it comes from. */
export interface Binding {
  name: string;
  origin: string[];
}

/**
 * What a change does to a test file's imports: nothing but tidying, `follows` code that moved, or `redirects` a name to
 * other code than it stood for.
 */
export function judgeImports(
  before: Source,
  after: Source,
  { gone }: InterfaceChange,
): 'same' | 'follows' | 'redirects' {
  const [old, fresh] = [readBindings(before), readBindings(after)];
  const key = ({ name, origin }: Binding) => `${name}\0${origin}`;
  const [oldKeys, newKeys] = [new Set(old.map(key)), new Set(fresh.map(key))];
  const [wasUsed, isUsed] = [usedNames(before), usedNames(after)];
  const moved = old.filter((one) => !newKeys.has(key(one)) && isUsed.has(one.name));
  const imported = new Set(moved.map(({ name }) => name));
  const gained = fresh.filter((one) => !oldKeys.has(key(one)) && !imported.has(one.name));
  // One that nothing uses is there for what it does as it loads.
  const isSuspect = ({ name }: Binding) => !isUsed.has(name) || (wasUsed.has(name) && !gone.has(name));
  const hasLeft = ({ name, origin }: Binding) => gone.has(name) || origin.some((part) => gone.has(part));
  if (gained.some(isSuspect) || !moved.every(hasLeft)) return 'redirects';
  return moved.length > 0 || gained.some(({ name }) => wasUsed.has(name)) ? 'follows' : 'same';
}

/** An import that names only a path binds that path's last part. */
export function readBindings(source: Source): (Binding & { line: number })[] {
  return source.find('import').flatMap(({ node }) => {
    const tokens = source.slice(source.span(node));
    const toParts = (text: string) => text.replace(/\.[cm]?[jt]sx?"$/, '').match(/[\w@-]+/g) ?? [];
    const paths = tokens.filter(({ kind }) => kind === 'string').map(({ text }) => toParts(text));
    const isName = ({ type, children }: typeof node) => type.includes('identifier') && children.length === 0;
    const names = [...walk(node)].filter((one) => isName(one) && one.field !== 'function');
    const { line } = node;
    const [path] = paths;
    if (path && (paths.length > 1 || names.length === 0))
      return paths.map((origin) => ({ name: origin.at(-1) ?? '', origin, line }));
    // Without a quoted path, the path is what stands before the list of names, or else before the last name.
    const list = tokens.findLastIndex(({ text }, at) => at > 0 && (text === 'import' || text === '{'));
    const count = path
      ? 0
      : list === -1
        ? names.length - 1
        : names.filter((one) => source.span(one).first < source.span(node).first + list).length;
    const texts = names.map((one) => source.raw(one));
    return texts.slice(count).map((name) => ({ name, origin: path ?? texts.slice(0, count), line }));
  });
}

function usedNames(source: Source): Set<string> {
  const inImport = new Uint8Array(source.tokens.length);
  for (const { node } of source.find('import')) inImport.fill(1, source.span(node).first, source.span(node).last + 1);
  return new Set(words(source.tokens.filter((_, at) => !inImport[at])));
}
