import { code, inline } from './markdown.ts';

/** A picture or an issue that the model had to do without. */
export interface Unread {
  /** A picture's address, or a name such as `#12`. */
  what: string;
  problem: string;
}

/** Names one of them. A signed address loses its query, which is a credential. */
export function unreadLine({ what, problem }: Unread): string {
  const kind = what.startsWith('#') ? 'The reference' : 'The image';
  const name = what ? `${kind} ${code(what.replace(/\?.*/s, ''))}` : 'The images';
  return `- ${name} could not be read: ${inline(problem)}.`;
}

/** Tells maintainers what the model has not seen. */
export function unreadNotice(unread: Unread[]): string {
  const advice = 'The model has not seen this. If it matters, say in a comment what it holds.';
  return [...unread.map(unreadLine), '', advice].join('\n');
}
