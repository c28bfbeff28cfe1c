import {
  type Document,
  isAlias,
  isCollection,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  parseDocument,
} from 'yaml';
import { MAX_ALIASES, MAX_FILE_LENGTH, MAX_NESTING, MAX_VALUES, UnreadableFile } from './limits.ts';

/** Parses a repository's YAML, and refuses it if it is malformed or if following its aliases would take long. */
export function parseBoundedYaml(file: string, text: string): { document: Document; lines: LineCounter } {
  const refuse = (reason: string, line?: number) => new UnreadableFile(reason, file, line);
  if (text.length > MAX_FILE_LENGTH) throw refuse(`is longer than ${MAX_FILE_LENGTH} characters`);
  const tooDeep = refuse(`is nested more than ${MAX_NESTING} deep`);
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > MAX_NESTING + 2) throw tooDeep;
  }
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, uniqueKeys: false, merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error) throw refuse(`is not valid YAML: ${error.message}`, lines.linePos(error.pos[0]).line);

  const counts = { values: 0, aliases: 0, characters: 0 };
  const count = (node: unknown, depth: number): void => {
    if (depth > MAX_NESTING) throw tooDeep;
    if (isScalar(node)) counts.characters += String(node.value).length;
    if (++counts.values > MAX_VALUES) throw refuse(`holds more than ${MAX_VALUES} values`);
    if (counts.characters > MAX_FILE_LENGTH)
      throw refuse(`is longer than ${MAX_FILE_LENGTH} characters with its aliases`);
    if (isAlias(node)) {
      if (++counts.aliases > MAX_ALIASES) throw refuse(`uses more than ${MAX_ALIASES} aliases`);
      count(node.resolve(document), depth);
    }
    for (const item of isCollection(node) ? node.items : []) {
      for (const part of isPair(item) ? [item.key, item.value] : [item]) count(part, depth + 1);
    }
  };
  count(document.contents, 0);
  return { document, lines };
}
