import { code, inline } from './markdown.ts';

const MAX_LISTED = 20;

/** A picture or an issue that the model had to do without. */
export interface Unread {
  /** A picture's address, or a name such as `#12`. */
  what: string;
  problem: string;
}

/** Tells maintainers what the model has not seen. A signed address loses its query, which is a credential. */
export function unreadNotice(unread: Unread[]): string {
  const lines = unread.slice(0, MAX_LISTED).map(({ what, problem }) => {
    const kind = what.startsWith('#') ? 'The reference' : 'The image';
    const name = what ? `${kind} ${code(what.replace(/\?.*/s, ''))}` : 'The images';
    return `- ${name} could not be read: ${inline(problem)}.`;
  });
  const more = unread.length > MAX_LISTED ? [`- And ${unread.length - MAX_LISTED} more.`] : [];
  const advice =
    'The run goes on without. If it matters, say in a comment what it shows, or attach a picture as a PNG.';
  return [...lines, ...more, '', advice].join('\n');
}
