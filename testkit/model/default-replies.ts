import type { ReceivedRequest } from './model-request.ts';
import { call, type Turn } from './replies.ts';

/**
 * The reply to a request that a script may leave unanswered. The examiner and the installer have nothing to offer. A
 * coder that is shown untested code, and a reviewer that is shown late evidence, hand in their work again as it is.
 */
export function defaultReply({ role, latest, body }: ReceivedRequest): Turn | undefined {
  if (role === 'examiner') return call('submit_tests', { files: [] });
  if (role === 'installer') return call('submit_environment', { blocked: 'I have no environment to propose.' });
  const last = body.messages.findLast((message) => message.role === 'assistant')?.content.at(-1);
  const handedIn = last?.type === 'tool_use' ? Object(last.input) : { summary: '' };
  if (role === 'coder' && latest.includes('<untested>')) return call('finish', handedIn);
  if (role === 'reviewer' && latest.includes('Your review is not posted yet')) return call('submit_review', handedIn);
  return undefined;
}
