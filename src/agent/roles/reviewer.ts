import { z } from 'zod';
import { finding } from '../../review/finding.ts';
import { defineRole, resultTool } from './role.ts';

const submission = z.object({
  summary: z
    .string()
    .describe('What the whole change does, in one to three sentences. It opens the review, so leave your findings out'),
  findings: z.array(finding),
});

export const reviewer = defineRole('reviewer', resultTool('submit_review', 'Hand in the review.', submission));
