import type { Logger } from 'pino';

/** Forwards a webhook relay's deliveries to this server, where their signatures are checked like any other's. */
export async function startRelay(source: string, target: string, log: Logger): Promise<{ stop(): Promise<void> }> {
  const { SmeeClient } = await import('smee-client');
  const logger = {
    info: (message: string) => log.debug(message),
    error: (error: unknown) => log.warn({ err: error }, 'The webhook relay has a problem.'),
  };
  const client = new SmeeClient({ source, target, logger });
  // This is not awaited: the client keeps trying by itself, and queued runs can go on meanwhile.
  client.start().catch(() => log.warn('The webhook relay cannot be reached yet. Check WEBHOOK_PROXY_URL.'));
  return { stop: () => client.stop() };
}
