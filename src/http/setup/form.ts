import { isIP } from 'node:net';
import { z } from 'zod';
import { allPublic } from '../../sandbox/network/public-addresses.ts';

const RELAY_HOST = 'smee.io';
const THIS_MACHINE = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]|\[::ffff:7f.*\])\.?$/;
const PRIVATE_NAME = /^[^.]+$|\.(local|internal|lan|home\.arpa)\.?$/;

/** What decides which answers can work. */
export interface SetupSite {
  /** GitHub Enterprise Server, which may reach a private network. */
  isOwnGitHub: boolean;
  /** The model is called through a gateway, whose keys need not look like Anthropic's. */
  hasGateway: boolean;
}

/** The schema of the answers in the first step. */
export function setupForm(site: SetupSite) {
  return z
    .object({
      name: z.string().trim().min(1, 'Give the App a name.').max(34, "GitHub allows 34 characters in an App's name."),
      organisation: z
        .string()
        .trim()
        .regex(/^[\w-]*$/, "Give the organisation's login, as in its URL.")
        .default(''),
      delivery: z.enum(['public', 'relay'], 'Choose a public URL or a relay.'),
      url: z
        .url({ protocol: /^https?$/, error: 'Give a URL that starts with https://.', abort: true })
        .refine((url) => !/['\s]/.test(url), 'The URL cannot hold spaces or quotes.'),
    })
    .superRefine(({ delivery, url }, context) => {
      const problem = URL.canParse(url) && urlProblem(delivery, url, site);
      if (problem) context.addIssue(problem);
    });
}
export type SetupAnswers = z.infer<ReturnType<typeof setupForm>>;

/** Why GitHub's deliveries would not arrive through a URL, if they would not. */
function urlProblem(delivery: 'public' | 'relay', given: string, { isOwnGitHub }: SetupSite): string | undefined {
  const { hostname, pathname, username, password } = new URL(given);
  // Every run's link is made from a public URL, and the webhook's path is added to its end.
  if (username || password) return 'The URL cannot hold a user name or a password.';
  if (/[?#]/.test(given)) return 'The URL cannot hold a query or a fragment. Remove all from the ? or # on.';
  if (delivery === 'relay' && /^(\/new)?\/*$/.test(pathname))
    return "That is the relay's own page, not a channel. Open its /new page, and paste the address that it leads to.";
  // As a public URL it would get no delivery, and be shown to everyone as the App's home page.
  if (delivery === 'public' && hostname === RELAY_HOST) return 'That is a relay\'s channel. Choose "A webhook relay".';
  const address = hostname.replace(/^\[|\]$/g, '');
  const isPrivate = isIP(address) ? !allPublic([address], []) : PRIVATE_NAME.test(hostname);
  if (THIS_MACHINE.test(hostname) || (isPrivate && !isOwnGitHub))
    return `GitHub cannot reach ${hostname}. Give an address that it can reach, or use a webhook relay.`;
  return undefined;
}

/** Why a text cannot be the model's key, if it cannot. */
export function keyProblem(key: string, { hasGateway }: SetupSite): string | undefined {
  if (!/^[\w.-]+$/.test(key)) return 'Give an Anthropic API key, with no spaces or quotes.';
  if (key.startsWith('sk-ant-admin')) return 'That is an Admin key, which cannot call a model. Create an API key.';
  if (hasGateway ? key.length >= 8 : /^sk-ant-.{4}/.test(key)) return undefined;
  return 'That is not an Anthropic API key. Create one in the Anthropic Console; it starts with sk-ant-.';
}
