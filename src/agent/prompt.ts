import { z } from 'zod';
import { labelledText } from '../text/images.ts';
import { keepEnds } from '../text/strings.ts';

const MAX_COMMENT_CHARACTERS = 6000;
const MAX_DISCUSSION_CHARACTERS = 40_000;

/** The labels that the model is told to trust, which no content may therefore hold. */
const TRUSTED = 'guidance|instructions|plan|evidence|comment(?=[^<>]{0,200}maintainer)';

function wrapped(tag: string, content: string, attributes: Record<string, string> = {}): string {
  const pairs = Object.entries(attributes).map(
    ([name, value]) => ` ${name}=${JSON.stringify(value).replaceAll('<', '')}`,
  );
  return content.trim() ? `<${tag}${pairs.join('')}>\n${content.trimEnd()}\n</${tag}>` : '';
}

/** A labelled part of a request to the model. Its content can neither close the label nor pose as a trusted one. */
export function tagged(tag: string, content = '', attributes: Record<string, string> = {}): string {
  return wrapped(tag, content.replace(new RegExp(`<(?= ?/? ?(?:${tag}|${TRUSTED})[\\s>])`, 'gi'), '<\\'), attributes);
}

/** Joins the parts of a request as paragraphs, leaving out the empty ones. */
export function joinPrompt(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n').toWellFormed();
}

/** A comment in the issue, pull request or review thread that the work comes from. */
export const threadComment = z.object({
  author: z.string(),
  /** Whether the author has write access. */
  maintainer: z.boolean(),
  /** The file and line, for a comment on the diff. */
  on: z.string().optional(),
  text: z.string(),
});
export type ThreadComment = z.infer<typeof threadComment>;

/**
 * Labels comments for the model, in their order. If they are too long, maintainers' comments are kept before others',
 * and later ones before earlier ones.
 */
export function formatComments(tag: string, all: ThreadComment[]): string {
  const parts = all.map(({ author, maintainer, on, text }) => ({
    maintainer,
    text: tagged('comment', keepEnds(labelledText(text), MAX_COMMENT_CHARACTERS), {
      author,
      maintainer: String(maintainer),
      ...(on && { on }),
    }),
  }));
  let room = MAX_DISCUSSION_CHARACTERS;
  const kept = parts
    .toReversed()
    .sort((a, b) => Number(b.maintainer) - Number(a.maintainer))
    .filter(({ text }) => {
      room -= text.length;
      return room >= 0;
    });
  return wrapped(tag, parts.flatMap((part) => (kept.includes(part) ? part.text : [])).join('\n'));
}
