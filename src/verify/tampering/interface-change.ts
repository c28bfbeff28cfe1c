import { parseSource } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isGenerated } from '../../policy/generated.ts';
import { words } from '../../syntax/literals.ts';
import { declaredNames, functionName, namedChildren, parameterList } from '../../syntax/names.ts';
import { ancestor, childByField, type Node, walk } from '../../syntax/parser.ts';
import type { Source } from '../../syntax/source.ts';
import { type ChangedFile, fileName, without } from '../../text/lines.ts';
import { testCodeMask } from './inventory.ts';

/** What a change does to the names and parameters of the code, which its tests have no choice but to follow. */
export interface InterfaceChange {
  /** Names that a file stops declaring, and the names of the files and folders that moved or went. */
  gone: Set<string>;
  /** Names that a file starts to declare. */
  fresh: Set<string>;
  /** Functions that need more arguments, take fewer, or take them in another order. */
  signatures: Map<string, 'more' | 'fewer' | 'reordered'>;
  /** Functions that give more results, each of which a caller has to take. */
  giveMore: Set<string>;
}

interface Signature {
  name: string;
  parameters: string[];
  required: number;
  results: number;
}

export function readInterfaceChange(files: ChangedFile[]): InterfaceChange {
  const change: InterfaceChange = { gone: new Set(), fresh: new Set(), signatures: new Map(), giveMore: new Set() };
  for (const { path, from = path, status, before, after } of files) {
    if (fileRole(from) !== 'source' || isGenerated(path)) continue;
    const [old, now] = [readInterface(from, before), readInterface(path, after)];
    const [oldPath, newPath] = [status === 'added' ? [] : segments(from), status === 'deleted' ? [] : segments(path)];
    const [oldNames, newNames] = [old.names.concat(oldPath), now.names.concat(newPath)];
    const gone = status === 'deleted' ? [...old.names, ...oldPath.slice(-1)] : without(oldNames, newNames, String);
    const fresh = without(newNames, oldNames, String);
    for (const name of gone) change.gone.add(name);
    for (const name of fresh) change.fresh.add(name);
    const key = ({ name, parameters, required, results }: Signature) => `${name} ${parameters} ${required} ${results}`;
    const earlier = new Map(without(old.signatures, now.signatures, key).map((one) => [one.name, one]));
    const renamed = [...earlier.values()].filter(({ name }) => change.gone.has(name));
    for (const signature of without(now.signatures, old.signatures, key)) {
      const was = earlier.get(signature.name) ?? (renamed.length === 1 ? renamed[0] : undefined);
      const kind = was && compareSignatures(was, signature);
      if (was && signature.results > was.results) change.giveMore.add(signature.name);
      if (kind) change.signatures.set(signature.name, kind);
    }
  }
  return change;
}

/** A new parameter with a default is no reason to change a call: the old one must still give what it gave. */
function compareSignatures(old: Signature, now: Signature) {
  if (now.required > old.required) return 'more';
  if (now.parameters.length < old.parameters.length) return 'fewer';
  const isSameSet = `${old.parameters.toSorted()}` === `${now.parameters.toSorted()}`;
  return isSameSet && `${old.parameters}` !== `${now.parameters}` ? 'reordered' : undefined;
}

const segments = (path: string) => [...path.split('/').slice(0, -1), fileName(path).replace(/\..*/, '')];

function readInterface(path: string, text: string): { names: string[]; signatures: Signature[] } {
  const source = text ? parseSource(path, text) : undefined;
  if (!source) return { names: [], signatures: [] };
  const testCode = testCodeMask(path, source);
  const isProduct = (node: Node) => !testCode[source.span(node).first];
  const members = [...walk(source.root)].filter(
    ({ field, parent }) => field === 'left' && parent?.type.startsWith('assignment'),
  );
  return {
    names: [
      ...declaredNames(source, source.root)
        .filter(isProduct)
        .map((node) => source.raw(node)),
      // As in `self.total = 0` and `exports.price = …`.
      ...members
        .filter(isProduct)
        .flatMap((node) => /^(?:self|this|(?:module\.)?exports)\.(\w+)$/.exec(source.raw(node))?.[1] ?? []),
    ],
    signatures: [...walk(source.root)].flatMap((node) => {
      const list = parameterList(node);
      return list && isProduct(node) ? toSignature(source, node, list) : [];
    }),
  };
}

function toSignature(source: Source, node: Node, list: Node): Signature {
  const own = functionName(source, node);
  const type = /^(constructor|__init__)$/.test(own) ? ancestor(node, (one) => !!childByField(one, 'name')) : undefined;
  const parameters = (list.children.length > 0 ? namedChildren(list) : [list]).flatMap((parameter) => {
    const tokens = source.slice(source.span(parameter));
    const isOptional =
      /optional|default|rest|splat|spread|variadic/.test(parameter.type) ||
      parameter.children.some(({ type }) => type === '=');
    // One declaration may name several parameters of a type.
    const names = parameter.children.filter(({ field }) => field === 'name').map((name) => source.raw(name));
    return (names.length > 0 ? names : words(tokens).slice(0, 1)).map((name) => ({ name, isOptional }));
  });
  const result = childByField(node, 'result');
  return {
    results: result?.type === list.type ? namedChildren(result).length : Number(result !== undefined),
    name: type ? functionName(source, type) : own,
    parameters: parameters.map(({ name }) => name),
    required: parameters.filter(({ isOptional }) => !isOptional).length,
  };
}
