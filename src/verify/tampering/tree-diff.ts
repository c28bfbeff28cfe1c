import { listItems, type NodeRange } from '../../syntax/names.ts';
import type { Node } from '../../syntax/parser.ts';
import { isComment, type Source } from '../../syntax/source.ts';
import { fingerprint, shape } from '../../syntax/tokens.ts';
import { pairUp } from './pairing.ts';

/** A piece that was replaced, removed or added. */
export interface Difference {
  old?: NodeRange;
  fresh?: NodeRange;
  /** The old node that holds it, or would. */
  within: Node;
}

/** One version of a file, and the nodes that a comparison leaves out. */
export interface Version {
  source: Source;
  isIgnored(node: Node): boolean;
  /** Whether a node means the same wherever it stands among its siblings. */
  isUnordered(node: Node): boolean;
}

/** Deeper than this, a node that differs is reported whole. */
const MAX_DEPTH = 100;
/** How many unpaired pieces are tried as the new self of an old one. */
const MAX_CANDIDATES = 30;
const MIN_LIKENESS = 0.5;

/** The smallest pieces in which two versions of a file differ. Layout, quotes and comments make no difference. */
export function diffTrees(before: Version, after: Version): Difference[] {
  const { strings, blocks = [] } = before.source.syntax.nodes;
  const isLeaf = (node: Node) => node.children.length === 0 || strings.includes(node.type);
  const tokens = ({ source }: Version, piece: NodeRange) => source.slice(source.span(...piece));

  function compare(old: NodeRange, fresh: NodeRange, within: Node, depth: number): Difference[] {
    const text = ({ source }: Version, [first, last]: NodeRange) => source.text.slice(first.start, last.end);
    if (text(before, old) === text(after, fresh)) return [];
    const replaced = [{ old, fresh, within }];
    const inTurn = (ours: NodeRange[], theirs: NodeRange[], parent: Node) =>
      ours.length === theirs.length
        ? ours.flatMap((one, at) => compare(one, theirs[at] ?? one, parent, depth + 1))
        : replaced;
    if (depth > MAX_DEPTH) return replaced;
    if (old[0] !== old[1] || fresh[0] !== fresh[1]) return inTurn(siblings(old), siblings(fresh), within);
    const [one, other] = [unwrap(old[0]), unwrap(fresh[0])];
    if (isLeaf(one) || isLeaf(other)) {
      const isSame = fingerprint(tokens(before, old)) === fingerprint(tokens(after, fresh));
      const isKey =
        one.field === 'key' && text(before, old).replace(/["']/g, '') === text(after, fresh).replace(/["']/g, '');
      return isSame || isKey ? [] : replaced;
    }
    if (one.type !== other.type && !(isList(one) && isList(other))) return replaced;
    const [ours, theirs] = [parts(before, one), parts(after, other)];
    if (blocks.includes(one.type)) return align(ours, theirs, one, depth);
    if (!isList(one) || !isList(other)) {
      // A definition may gain or lose a decorator or a clause, while a shorter expression is another one.
      const isLarge = ours.length !== theirs.length && /definition|declaration|statement|modifiers/.test(one.type);
      return isLarge ? align(ours, theirs, one, depth) : inTurn(ours, theirs, one);
    }
    const [oldItems, newItems] = [listItems(one), listItems(other)];
    const isAligned = oldItems.length === newItems.length && !oldItems.some(([first]) => before.isUnordered(first));
    return isAligned ? inTurn(oldItems, newItems, one) : align(oldItems, newItems, one, depth);
  }

  function align(old: NodeRange[], fresh: NodeRange[], within: Node, depth: number): Difference[] {
    const own = new Set(old);
    const held = new Map([...old, ...fresh].map((piece) => [piece, tokens(own.has(piece) ? before : after, piece)]));
    const { pairs, lost, gained } = pairUp(old, fresh, [
      (piece) => fingerprint(held.get(piece) ?? []),
      (piece) => (held.get(piece)?.length === 1 ? undefined : shape(held.get(piece) ?? [])),
    ]);
    const texts = (piece: NodeRange) => new Set(held.get(piece)?.map(({ text }) => text));
    const free = gained.map((piece) => ({ piece, texts: texts(piece) }));
    for (const piece of lost) {
      const ours = texts(piece);
      const scores = free.slice(0, MAX_CANDIDATES).map((one) => likeness(ours, one.texts));
      const best = Math.max(MIN_LIKENESS, ...scores);
      const [match] = scores.includes(best) ? free.splice(scores.indexOf(best), 1) : [];
      if (match) pairs.set(piece, match.piece);
    }
    let reached = 0;
    const changed = old.flatMap((piece): Difference[] => {
      const match = pairs.get(piece);
      if (!match) return [{ old: piece, within }];
      if (!before.isUnordered(piece[0])) {
        if (match[0].start < reached)
          return [
            { old: piece, within },
            { fresh: match, within },
          ];
        reached = match[0].start;
      }
      return compare(piece, match, within, depth + 1);
    });
    return [...changed, ...free.map(({ piece }) => ({ fresh: piece, within }))];
  }

  const { root } = before.source;
  return align(parts(before, root), parts(after, after.source.root), root, 0);
}

const whole = (node: Node): NodeRange => [node, node];
const siblings = ([first, last]: NodeRange) =>
  first.parent?.children.slice(first.index, last.index + 1).map(whole) ?? [];
const isList = ({ children }: Node) => /^[([{]$/.test(children[0]?.type ?? '');
const isPunctuation = ({ isNamed, type }: Node) => !isNamed && /^[,;(){}\n]$/.test(type);

const parts = ({ isIgnored }: Version, { children }: Node) =>
  children
    .filter((one) => !isComment(one) && !isPunctuation(one) && one.type !== 'line_continuation' && !isIgnored(one))
    .map(whole);

/** Formatters add and remove parentheses. The tree around them still tells what binds to what. */
function unwrap(node: Node): Node {
  const inner = node.children.filter((one) => one.isNamed && !isComment(one));
  const isWrapper = node.type === 'parenthesized_expression' || node.type === 'formal_parameters';
  return isWrapper && inner.length === 1 && inner[0] ? unwrap(inner[0]) : node;
}

const likeness = (one: Set<string>, other: Set<string>) =>
  (2 * [...one].filter((text) => other.has(text)).length) / (one.size + other.size);
