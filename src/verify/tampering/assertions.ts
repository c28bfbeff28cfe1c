import { childByField, type Node } from '../../syntax/parser.ts';
import { type Found, isComment, type Source } from '../../syntax/source.ts';
import type { Strength } from '../../syntax/syntax.ts';
import { fingerprint, isLiteral, type Span, type Token } from '../../syntax/tokens.ts';

export interface Assertion extends Span {
  strength: Strength;
}

/** The names along an assertion's chain, and what it is called on and with. */
interface Parts {
  matchers: string[];
  values: Token[][];
}

const VAGUE =
  /Defined|Truthy|Falsy|not_?(null|none|nil|empty|(deep|strict)*equals?)|assert_ne|Instance|TypeOf|^(exist|anything|ANY|typeof|is_ok|is_some|toHaveBeenCalled|called)$/i;
const PARTIAL =
  /match(?!\w*snapshot)|contain|include|close_?to|almost|approx|delta|greater|less|above|below|within|length|property|(starts|ends)_?with|regex|^(like|has|assertIn|len)$/i;
const EXACT = /equal|same|snapshot|With$|^(toBe(Null|Undefined)?|is|eql?|assert_eq|assertIs(None)?|assertNull|Nil)$/i;
const THROWS = /throw|raises|rejects|raise_|_raise/i;

/** In order; one inside another's arguments belongs to the outer one. */
export function findAssertions(source: Source): Assertion[] {
  const ignored = new Set(source.find('context-argument').map(({ node }) => node));
  const candidates = [
    ...source.find('condition').map(({ node }) => ({ node, end: node, subject: node })),
    ...source.find('assertion').flatMap((found) => {
      const end = found.end ?? endOfChain(source, found.node);
      return end ? { ...found, end } : [];
    }),
  ].map((found) => ({ ...found, ...source.span(found.subject ?? found.node, found.end) }));
  const assertions: Assertion[] = [];
  for (const found of candidates.sort((a, b) => a.first - b.first || b.last - a.last)) {
    const { node, subject = node, end, first, last } = found;
    if (first <= (assertions.at(-1)?.last ?? -1)) continue;
    const signature = source.signature(subject, end);
    const known = source.syntax.strengths?.find(([pattern]) => pattern.test(signature))?.[1];
    assertions.push({ first, last, strength: strength(split(source, found, ignored), known) });
  }
  return assertions;
}

/** The last node of the calls that follow a name. Nothing if it is not called or followed at all. */
function endOfChain({ syntax }: Source, name: Node): Node | undefined {
  let chain = name;
  while (chain.parent && syntax.nodes.chains.includes(chain.parent.type)) chain = chain.parent;
  // A block that is handed to the last call holds statements of its own.
  const block = childByField(chain, 'block');
  if (block) return chain.children[block.index - 1];
  return chain.end > name.end || name.field === 'method' ? chain : undefined;
}

function split(source: Source, { node, subject, last }: Found & Span, ignored: Set<Node>): Parts {
  const parts: Parts = { matchers: [], values: subject ? [source.slice(source.span(subject))] : [] };
  for (let at = subject ? source.span(subject).last + 1 : source.span(node).first; at <= last; at++) {
    const [token, list] = [source.tokens[at], source.argumentListAt(at)];
    if (list) {
      for (const value of argumentsIn(list, ignored)) parts.values.push(source.slice(source.span(...value)));
      at = source.span(list).last;
    } else if (token?.kind === 'word') parts.matchers.push(token.text);
  }
  return parts;
}

/** The first and last node of each argument. They differ in a macro, whose arguments are not parsed. */
function argumentsIn({ children }: Node, ignored: Set<Node>): [Node, Node][] {
  const values: [Node, Node][] = [];
  let current: [Node, Node] | undefined;
  for (const child of children.filter((one) => !isComment(one) && !ignored.has(one))) {
    if (!child.isNamed && ',()[]{}'.includes(child.type)) current = undefined;
    else if (current) current[1] = child;
    else {
      current = [child, child];
      values.push(current);
    }
  }
  return values;
}

/** `known` is the ecosystem's word on this matcher, which a tautology overrules. */
function strength({ matchers, values }: Parts, known: Strength | undefined): Strength {
  const [subject = [], expected] = values;
  if (/^(Error|Fatal|Fail|fail)/.test(matchers[0] ?? '')) return 2;
  if (values.length > 0 && values.flat().every((token) => token.kind === 'mark' || isLiteral(token))) return 0;
  const equals = subject.findIndex(({ text }) => /^===?$/.test(text));
  const [left, right] = equals === -1 ? [subject, expected] : [subject.slice(0, equals), subject.slice(equals + 1)];
  if (right && fingerprint(left) === fingerprint(right)) return 0;
  if (known !== undefined) return known;
  const words = values.flat().flatMap(({ kind, text }) => (kind === 'string' ? [] : text));
  if (matchers.some((name) => THROWS.test(name))) return expected ? 3 : words.includes('Exception') ? 1 : 2;
  if (
    matchers.some((name) => VAGUE.test(name) || name === 'not') ||
    words.some((word) => /^(anything|ANY)$/.test(word))
  )
    return 1;
  if (matchers.some((name) => PARTIAL.test(name)) || words.some((word) => /^approx$|Containing$/.test(word))) return 2;
  if (matchers.some((name) => EXACT.test(name))) return 3;
  // A project's own helper gets the benefit of the doubt.
  if (/^_?(assert|expect|verify)(?!True|False|That)[A-Z_]/.test(matchers[0] ?? '')) return 3;
  const condition = ` ${subject.map(({ kind, text }) => (kind === 'string' ? '"' : text)).join(' ')} `;
  if (/ (or|\|\||!==?|is not|isinstance|typeof|instanceof) /.test(condition)) return 1;
  return / (===?|is) /.test(condition) ? 3 : 2;
}
