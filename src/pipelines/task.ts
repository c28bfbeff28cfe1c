import { z } from 'zod';
import { brief, remark, remarks, tagged } from '../agent/brief.ts';
import { plan } from '../agent/roles/planner.ts';
import { keepEnds, visibleText } from '../policy/text.ts';
import { review } from '../review/record.ts';

/** What people asked for, in their words. */
export const request = z.object({
  title: z.string(),
  body: z.string(),
  discussion: z.array(remark),
  /** What a maintainer wrote after the command. */
  guidance: z.string().optional(),
});
export type Request = z.infer<typeof request>;

export const task = request.extend({
  /** The merge base with the branch that the change is for. */
  base: z.string(),
  /** The commit to build on: the base, or the head of earlier work. */
  start: z.string(),
  /** The new commit's parents, if not just `start`. An attempt that is replaced stays one, so the push needs no force. */
  parents: z.array(z.string()).optional(),
  /** What is known of the work that `start` holds. With a plan, none is made anew. */
  earlier: z.object({ plan: plan.optional(), evidence: z.string().optional(), review: review.optional() }).optional(),
  /** Files that are part of the change from the outset, such as the tests that reproduce findings. */
  seed: z.array(z.object({ path: z.string(), content: z.string() })).optional(),
  author: z.object({ name: z.string(), email: z.string() }),
  issue: z.number().optional(),
  pullTemplate: z.string().optional(),
});
export type Task = z.infer<typeof task>;

export function requestText(tag: string, { title, body, discussion, guidance }: Request): string {
  return brief(
    tagged(tag, keepEnds(brief(visibleText(title), visibleText(body)), 30_000)),
    remarks('discussion', discussion),
    tagged('guidance', guidance && visibleText(guidance)),
  );
}
