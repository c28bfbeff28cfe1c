import type { ReceivedRequest } from './model-request.ts';
import { call, type Turn } from './replies.ts';

/**
 * The reply to a request that a script may leave unanswered. The examiner and the installer have nothing to offer, and a
 * coder that is shown untested code hands in its work again as it is.
 */
export function defaultReply({ role, latest, body }: ReceivedRequest): Turn | undefined {
  if (role === 'examiner') return call('submit_tests', { files: [] });
  if (role === 'installer') return call('submit_environment', { blocked: 'I have no environment to propose.' });
  if (role !== 'coder' || !latest.includes('<untested>')) return undefined;
  const last = body.messages.findLast((message) => message.role === 'assistant')?.content.at(-1);
  return call('finish', last?.type === 'tool_use' ? Object(last.input) : { summary: '' });
}
