import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger, Probot } from 'probot';
import { z } from 'zod';
import { removalIn, shownPublic } from '../app/events/repository-changes.ts';
import { type Decision, eventToJob } from '../app/events/to-job.ts';
import { errorMessage } from '../config/user-error.ts';
import { storeFault } from '../store/fault.ts';
import type { Runs } from '../store/runs.ts';
import { readBody, reply } from './server.ts';

export const WEBHOOK_PATH = '/api/github/webhooks';

/** GitHub sends nothing larger. */
const MAX_PAYLOAD_BYTES = 25 * 1024 * 1024;

const SEEN_BEFORE = { ignored: 'this delivery was seen before' };

const headers = z.object({
  'x-github-delivery': z.string(),
  'x-github-event': z.string(),
  'x-hub-signature-256': z.string(),
});

interface Reception {
  probot: Probot;
  bot: string;
  runs: Runs;
  /** In lower case. Absent: everyone. */
  owners?: string[];
  log: Logger;
}

/**
 * Answers a delivery only once its job is stored. Probot's own middleware does not fit: it has no limit on a body's
 * size, and after nine seconds it answers 202 whether or not the handler goes on to fail.
 */
export function webhookHandler({ probot, bot, runs, owners, log }: Reception) {
  const forOwners = (decision: Decision, delivery: string): Decision => {
    const owner = 'job' in decision && decision.job.repository.owner;
    if (!owner || !owners || owners.includes(owner.toLowerCase())) return decision;
    log.info({ delivery }, `A delivery was ignored: ${owner} is not in ALLOWED_OWNERS.`);
    return { ignore: `${owner} is not in ALLOWED_OWNERS` };
  };
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const refuse = (status: number, error: string) => {
      log.warn({ delivery: request.headers['x-github-delivery'] }, `A delivery was refused. ${error}`);
      reply(response, status, { error });
    };
    const given = headers.safeParse(request.headers);
    if (!given.success) {
      const missing = given.error.issues.map(({ path }) => String(path[0])).join(', ');
      return refuse(
        400,
        `Headers are missing: ${missing}. Only GitHub should post here, and the App's settings need a webhook secret.`,
      );
    }
    const { 'x-github-delivery': delivery, 'x-github-event': event, 'x-hub-signature-256': signature } = given.data;
    const body = await readBody(request, MAX_PAYLOAD_BYTES);
    if (body === undefined) return refuse(413, 'The payload is over 25 MB, which GitHub never sends.');
    if (body === '' || !(await probot.webhooks.verify(body, signature).catch(() => false))) {
      return refuse(
        400,
        "The signature does not match. Set WEBHOOK_SECRET to the webhook secret in the App's settings, then redeliver.",
      );
    }

    let payload: unknown;
    let decision: Decision | { fault: string };
    try {
      payload = JSON.parse(body);
      decision = forOwners(eventToJob(event, payload, bot), delivery);
    } catch (error) {
      const cause =
        error instanceof z.ZodError
          ? `lacks what is needed (${error.issues.map(({ path }) => path.join('.') || 'an object').join(', ')})`
          : 'is not JSON';
      decision = { fault: `The ${event} payload ${cause}. Send it from the App's own webhook, as application/json.` };
    }

    try {
      if ('job' in decision) {
        const run = await runs.accept(delivery, decision.job, decision.lane);
        log.debug({ delivery, run }, run ? 'A delivery was stored.' : 'A delivery came again.');
        return reply(response, 200, run ? { run } : SEEN_BEFORE);
      }
      // An App may not be subscribed to the events that are about this, so every delivery counts.
      await runs.notePublic(shownPublic(payload));
      if ('fault' in decision) return refuse(400, decision.fault);
      const removal = removalIn(event, payload);
      if (!removal) return reply(response, 200, { ignored: decision.ignore });
      reply(response, 200, (await runs.acceptRemoval(delivery, removal)) ? { removal: removal.cause } : SEEN_BEFORE);
    } catch (error) {
      const fault = storeFault(error);
      const why = fault ? `${fault.message} ${fault.remedy}` : errorMessage(error);
      refuse(503, `The job could not be stored, so it will be asked for again. ${why}`);
    }
  };
}
