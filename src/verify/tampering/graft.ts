import { isDeepStrictEqual } from 'node:util';
import { parseSource, syntaxFor } from '../../ecosystems/index.ts';
import { childByField, type Node } from '../../syntax/parser.ts';
import { declarations, preamble } from '../../syntax/scopes.ts';
import { isComment, type Source } from '../../syntax/source.ts';
import { embeddedSettings } from './settings.ts';

/**
 * For a file that holds both code and tests or test settings: version `code` with the test parts of version `tests`.
 * Exactly `code` when those parts are the same, and nothing for any other kind of file.
 */
export function graftTests({ path, code, tests }: { path: string; code: string; tests: string }): string | undefined {
  const inline = syntaxFor(path)?.inlineTests;
  if (inline) return inline.test(code) || inline.test(tests) ? graftInlineTests(path, code, tests) : undefined;
  const manifest = embeddedSettings(path);
  if (!manifest) return undefined;
  const [own, wanted] = [manifest.read(code), manifest.read(tests)];
  return own && wanted && !isDeepStrictEqual(own, wanted) ? manifest.graft(code, tests) : code;
}

/** An item of a source file that exists only for tests. */
interface InlineTest {
  /** Offsets, from its first attribute or doc comment. */
  start: number;
  end: number;
  text: string;
  /** The headings of the containers around it. */
  container: string;
  /** Those, and its own. */
  key: string;
}

const MAX_DEPTH = 16;

/** A file's inline tests, and the offset at which each container can take one more. */
function findInlineTests(source: Source): { tests: InlineTest[]; ends: Map<string, number> } {
  const forTests = declarations(source, 'test-code');
  const containers = new Set(source.find('container').map(({ node }) => node));
  const tests: InlineTest[] = [];
  const ends = new Map([['', source.text.length]]);
  const visit = (items: Node[], container: string, depth: number) => {
    for (const item of items.filter((one) => forTests.has(one) || containers.has(one))) {
      const body = childByField(item, 'body');
      const heading = source.slice(source.span(item, (body && item.children[body.index - 1]) ?? item));
      const key = `${container}/${heading.map(({ text }) => text).join(' ')}`;
      if (forTests.has(item)) {
        // A doc comment left without its item does not compile.
        const belongs = (node: Node) => !isComment(node) || childByField(node, 'outer');
        const { start } = preamble(source, item).find(belongs) ?? item;
        tests.push({ start, end: item.end, text: source.text.slice(start, item.end), container, key });
      } else if (body && depth < MAX_DEPTH) {
        ends.set(key, body.end - 1);
        visit(body.children, key, depth + 1);
      }
    }
  };
  visit(source.root.children, '', 0);
  return { tests, ends };
}

/** The text `code` with the inline tests of `tests` in place of its own. Nothing if neither has any, or is too large. */
function graftInlineTests(path: string, code: string, tests: string): string | undefined {
  const [own, wanted] = [code, tests].map((text) => {
    const source = parseSource(path, text);
    return source && findInlineTests(source);
  });
  if (!own || !wanted || own.tests.length + wanted.tests.length === 0) return undefined;
  const spare = Map.groupBy(wanted.tests.toReversed(), ({ key }) => key);
  // In place where possible, since the order of items matters to macros.
  const edits = own.tests.map(({ start, end, key }) => ({ start, end, text: spare.get(key)?.pop()?.text ?? '' }));
  const unplaced = new Set([...spare.values()].flat());
  for (const test of wanted.tests.filter((candidate) => unplaced.has(candidate))) {
    const end = own.ends.get(test.container);
    if (end !== undefined) edits.push({ start: end, end, text: `\n${test.text}\n` });
  }
  let result = '';
  let at = 0;
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    result += code.slice(at, start) + text;
    at = end;
  }
  return result + code.slice(at);
}
