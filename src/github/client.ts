import { type Logger, Probot, ProbotOctokit } from 'probot';
import { z } from 'zod';
import type { AppCredentials, ServerSettings } from '../config/environment.ts';
import { messageOf, UserError } from '../config/user-error.ts';
import type { Job } from '../store/job.ts';
import type { Remote } from '../workspace/remote.ts';
import type { Identity } from '../workspace/repository.ts';
import { statusOf } from './repeatable.ts';

export type Octokit = InstanceType<typeof ProbotOctokit>;

/** GitHub as one run sees it: a single repository, through tokens that reach no other. */
export interface Repo {
  octokit: Octokit;
  /** To spread into a request's parameters. */
  at: { owner: string; repo: string };
  /** The App's own login. */
  bot: string;
  remote(cloneUrl: string): Remote;
}

const RATE_LIMIT_RETRIES = 3;
/** Well inside a token's hour, so that none expires in use. */
const TOKEN_REUSE_MS = 10 * 60_000;

export function createProbot(credentials: AppCredentials, settings: ServerSettings, log: Logger): Probot {
  // A rate-limited request was not carried out, so sending it again is safe even for a write.
  const waitAndRetry = (seconds: number, _options: unknown, _octokit: unknown, retries: number) => {
    log.warn(`GitHub's rate limit was hit; it asks for a wait of ${seconds} s.`);
    return retries < RATE_LIMIT_RETRIES;
  };
  const unspaced = { key: () => ({ schedule: async () => undefined }) };
  const throttle = {
    onRateLimit: waitAndRetry,
    onSecondaryRateLimit: waitAndRetry,
    ...(!settings.spaceWrites && { write: unspaced, notifications: unspaced }),
  };
  return new Probot({
    appId: credentials.appId,
    privateKey: credentials.privateKey,
    secret: credentials.webhookSecret,
    baseUrl: settings.apiUrl,
    log,
    Octokit: ProbotOctokit.defaults((options: { throttle?: object }) => ({
      ...options,
      throttle: { ...options.throttle, ...throttle },
    })),
  });
}

export class GitHubApp {
  readonly bot: string;
  readonly #app: Octokit;
  readonly #probot: Probot;
  #author: Identity | undefined;

  private constructor(probot: Probot, app: Octokit, bot: string) {
    this.#probot = probot;
    this.#app = app;
    this.bot = bot;
  }

  /** Proves that GitHub accepts the App's id and key, and learns its name. */
  static async connect(probot: Probot): Promise<GitHubApp> {
    const app = await probot.auth();
    try {
      const { data } = await app.rest.apps.getAuthenticated({ request: { retries: 1 } });
      return new GitHubApp(probot, app, `${z.object({ slug: z.string() }).parse(data).slug}[bot]`);
    } catch (error) {
      const refused = statusOf(error) === 401 || statusOf(error) === 404;
      throw new UserError(
        `${refused ? "GitHub does not accept the App's credentials" : 'GitHub cannot be reached'}: ${messageOf(error)}`,
        refused
          ? "Check that APP_ID and the private key belong to the same App, and that this machine's clock is right."
          : 'Check the network, and GHE_HOST if it is set.',
      );
    }
  }

  repo({ installationId, repository }: Pick<Job, 'installationId' | 'repository'>): Repo {
    // Probot's own `auth({type: 'installation'})` ignores GHE_HOST and would send the App's JWT to github.com.
    const mint = async (permissions?: { contents: 'read' | 'write' }) => {
      const scope = { installation_id: installationId, repository_ids: [repository.id], permissions };
      return (await this.#app.rest.apps.createInstallationAccessToken(scope)).data.token;
    };
    const Client = this.#app.constructor as typeof ProbotOctokit;
    const octokit = new Client({
      authStrategy: () => scopedAuth(mint),
      log: this.#probot.log,
      throttle: { id: String(installationId) } as never,
    });
    return {
      octokit,
      at: { owner: repository.owner, repo: repository.name },
      bot: this.bot,
      remote: (url) => ({ url, token: (contents) => mint({ contents }) }),
    };
  }

  /** The identity under which GitHub shows the App's commits as its own. */
  async author({ octokit }: Repo): Promise<Identity> {
    this.#author ??= await octokit.rest.users.getByUsername({ username: this.bot }).then(
      ({ data }) => ({ name: this.bot, email: `${data.id}+${this.bot}@users.noreply.github.com` }),
      () => undefined,
    );
    return this.#author ?? { name: this.bot, email: `${this.bot}@users.noreply.github.com` };
  }
}

type Request = Octokit['request'];
type Endpoint = { url: string; headers: Record<string, string> };

function scopedAuth(mint: () => Promise<string>) {
  let current: { token: Promise<string>; at: number } | undefined;
  const send = async (request: Request, endpoint: Endpoint) => {
    if (!current || Date.now() - current.at > TOKEN_REUSE_MS) current = { token: mint(), at: Date.now() };
    try {
      endpoint.headers.authorization = `token ${await current.token}`;
    } catch (error) {
      current = undefined;
      throw error;
    }
    return request(endpoint);
  };
  const hook = (request: Request, endpoint: Endpoint) =>
    send(request, endpoint).catch((error) => {
      if (statusOf(error) !== 401) throw error;
      current = undefined;
      return send(request, endpoint);
    });
  return { hook };
}
