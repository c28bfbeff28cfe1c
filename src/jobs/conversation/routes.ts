import { z } from 'zod';
import type { Intent } from '../../policy/intent.ts';

/**
 * What becomes of a maintainer's comment: the responder answers it, it joins the work's queue, it gets a pointer to
 * what would have an effect, or nothing. These words are stored.
 */
export const route = z.enum(['answer', 'work', 'point-to-approve', 'point-to-mention', 'none']);
export type CommentRoute = z.infer<typeof route>;

/** What decides a comment's route. */
export interface CommentFacts {
  intent: Intent;
  /** Whom it speaks to. It speaks to a person if it starts with a mention of one. */
  to: 'app' | 'person' | 'anyone';
  place: 'issue' | 'own-pull' | 'other-pull';
  /** Set for a comment on the diff: whether its thread began with one of the App's findings. */
  thread?: 'finding' | 'other';
  open: boolean;
  /** Whether a coder was at work there when the comment came, or about to be. */
  working: boolean;
  waiting?: 'question' | 'plan';
}

export function chooseRoute({ intent, to, place, thread, open, working, waiting }: CommentFacts): CommentRoute {
  const isAddressed = to === 'app';
  if (!open) return isAddressed ? 'answer' : 'none';
  if (isAddressed && intent === 'question') return 'answer';
  if (waiting === 'question') return 'work';
  // "Go ahead" can come before the run that posted the plan has ended, and means nothing to a coder.
  if (waiting === 'plan' && (!working || intent === 'courtesy')) return to === 'person' ? 'none' : 'point-to-approve';
  if (thread && to === 'person') return 'none';
  if (thread === 'finding') return place === 'own-pull' && intent === 'request' ? 'work' : 'answer';
  if (intent === 'courtesy') return isAddressed ? 'answer' : 'none';
  // On its own pull request the App is the author, so a comment on a line is for it.
  if (thread && place === 'own-pull') return intent === 'question' ? 'answer' : 'work';
  if (thread) return isAddressed ? 'answer' : 'none';
  if (working) return 'work';
  if (place === 'own-pull' && intent === 'request' && to !== 'person') return isAddressed ? 'work' : 'point-to-mention';
  return isAddressed ? 'answer' : 'none';
}
