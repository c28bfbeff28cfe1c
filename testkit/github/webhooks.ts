import { createHmac, randomBytes, randomUUID } from 'node:crypto';

const REPLY_LIMIT_MS = 30_000;

/** One webhook, and how it was answered. */
export interface Delivery {
  id: string;
  event: string;
  payload: Record<string, unknown>;
  /** The receiver's answer; 0 while there is none, or if nothing listened. */
  status: number;
  response: string;
}

/** Signs and sends the stand-in's webhooks, and keeps GitHub's log of them. */
export class Webhooks {
  readonly secret = randomBytes(20).toString('hex');
  readonly deliveries: Delivery[] = [];
  /** The deliveries that went to a URL and have had their answer, or failed. */
  readonly attempts: (Delivery & { sentAt: number })[] = [];
  url: string | undefined;
  readonly #pending = new Map<Delivery, Promise<void>>();
  readonly #closing = new AbortController();

  /** Starts a delivery. As on GitHub, what caused it does not wait for it, and it is tried only once. */
  send(
    event: string,
    payload: Delivery['payload'],
    { id = String(randomUUID()), secret = this.secret } = {},
  ): Delivery {
    const delivery = { id, event, payload, status: 0, response: '' };
    this.deliveries.push(delivery);
    if (this.url) {
      const attempt = this.#post(this.url, delivery, secret).finally(() => this.#pending.delete(delivery));
      this.#pending.set(delivery, attempt);
    }
    return delivery;
  }

  /** Waits for the answers to these deliveries, and returns the last. */
  async answered(...deliveries: [Delivery, ...Delivery[]]): Promise<Delivery> {
    await Promise.all(deliveries.map((delivery) => this.#pending.get(delivery)));
    return deliveries.at(-1) ?? deliveries[0];
  }

  async settled(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending.values());
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.settled();
  }

  async #post(url: string, delivery: Delivery, secret: string): Promise<void> {
    const [body, sentAt] = [JSON.stringify(delivery.payload), Date.now()];
    try {
      const response = await fetch(url, {
        method: 'POST',
        body,
        redirect: 'manual',
        signal: AbortSignal.any([this.#closing.signal, AbortSignal.timeout(REPLY_LIMIT_MS)]),
        headers: {
          'content-type': 'application/json',
          'user-agent': 'GitHub-Hookshot/stand-in',
          'x-github-event': delivery.event,
          'x-github-delivery': delivery.id,
          'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
        },
      });
      Object.assign(delivery, { status: response.status, response: await response.text() });
    } catch (error) {
      delivery.response = String(error);
    }
    this.attempts.push({ ...delivery, sentAt });
  }
}
