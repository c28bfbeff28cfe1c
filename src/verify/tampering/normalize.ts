import { parseSource } from '../../ecosystems/index.ts';
import { fingerprint } from '../../syntax/tokens.ts';
import { canonical, parseDocument } from '../../text/document.ts';
import type { ChangedFile } from '../../text/lines.ts';

/** A file's content without its comments and layout. */
function normalize(path: string, text: string): string {
  const source = parseSource(path, text);
  if (source?.errors.length === 0) return fingerprint(source.tokens);
  const document = /\.(json|toml)$/.test(path) && text.trim() && parseDocument(path, text);
  return document
    ? canonical(document)
    : text
        .replace(/^[ \t]*([#;]|\/\/).*$/gm, '')
        .replace(/\s+/g, '')
        .replaceAll("'", '"');
}

/** Whether more changed than comments and layout. */
export function changesContent({ path, from = path, before, after }: ChangedFile): boolean {
  return normalize(from, before) !== normalize(path, after);
}
