import { z } from 'zod';
import { finding } from '../../review/finding.ts';
import { defineRole, resultTool } from './role.ts';

const submission = z.object({
  summary: z.string().describe('One to three sentences: what you examined, and what matters most'),
  findings: z.array(finding),
});

export const reviewer = defineRole('reviewer', resultTool('submit_review', 'Hand in the review.', submission));
