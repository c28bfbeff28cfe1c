import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { Octokit } from '@octokit/rest';
import { z } from 'zod';
import type { Env, ServerSettings } from '../../config/settings.ts';
import { errorMessage } from '../../config/user-error.ts';
import { matches } from '../../dashboard/access.ts';
import type { Html } from '../../dashboard/html.ts';
import { type Handler, type Routes, readBody, reply } from '../server.ts';
import { readManifest, toWebhookUrl } from './manifest.ts';
import { donePage, formPage, handoverPage, POLICY, problemPage } from './pages.ts';

const answers = z
  .object({
    name: z.string().trim().min(1, 'Give the App a name.').max(34, "GitHub allows 34 characters in an App's name."),
    organisation: z
      .string()
      .trim()
      .regex(/^[\w-]*$/, "Give the organisation's login, as in its URL.")
      .default(''),
    delivery: z.enum(['public', 'relay'], 'Choose a public URL or a relay.'),
    url: z
      .url({ protocol: /^https?$/, error: 'Give a URL that starts with https://.' })
      .refine((url) => !/['\s]/.test(url), 'The URL cannot hold spaces or quotes.'),
    apiKey: z
      .string('Give an Anthropic API key.')
      .trim()
      .regex(/^[\w.-]+$/, 'Give an Anthropic API key, with no spaces or quotes.'),
  })
  .refine(
    // As a public URL it would get no delivery, and be shown to everyone as the App's home page.
    ({ delivery, url }) => delivery === 'relay' || URL.parse(url)?.hostname !== 'smee.io',
    'That is a relay\'s channel. Choose "A webhook relay".',
  );

const registered = z.object({ id: z.number(), pem: z.string(), webhook_secret: z.string().min(1), html_url: z.url() });

interface RegistrationOptions {
  settings: ServerSettings;
  /** A model key that the operator has already set, which is then neither asked for nor kept. */
  apiKey: string | undefined;
  /** Stores the variables, and returns where. */
  keep(variables: Env): string;
}

function send(response: ServerResponse, status: number, page: Html): void {
  response.writeHead(status, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': POLICY,
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  });
  response.end(String(page));
}

/** GitHub's App-manifest flow, for whoever holds the token that the terminal shows. It works once. */
export function registration({ settings, apiKey, keep }: RegistrationOptions) {
  const secrets = { token: randomBytes(24).toString('hex'), state: randomBytes(24).toString('hex') };
  const finished = Promise.withResolvers<void>();
  let given: z.infer<typeof answers> | undefined;
  let used = false;

  const guarded =
    (name: keyof typeof secrets, handler: Handler): Handler =>
    (request, response, url, params) => {
      if (!used && matches(url.searchParams.get(name), secrets[name])) return handler(request, response, url, params);
      send(
        response,
        403,
        problemPage('This link is not valid. Open the one that the server printed when it last started.'),
      );
    };

  const showForm: Handler = (_, response) => {
    const values = {
      name: `Patchproof ${randomBytes(2).toString('hex')}`,
      delivery: settings.relayUrl && 'relay',
      url: settings.relayUrl ?? settings.publicUrl,
    };
    send(response, 200, formPage(secrets.token, values, Boolean(apiKey)));
  };

  const takeAnswers: Handler = async (request, response) => {
    const values = Object.fromEntries(new URLSearchParams(await readBody(request, 16_384)));
    const parsed = answers.safeParse({ apiKey, ...values });
    if (!parsed.success) {
      const problems = parsed.error.issues.map(({ message }) => message);
      return send(response, 400, formPage(secrets.token, values, Boolean(apiKey), problems));
    }
    given = parsed.data;
    const manifest = {
      ...readManifest(),
      name: given.name,
      // The home page is public, so it must not give a relay's channel away.
      url: given.delivery === 'relay' ? `${settings.githubUrl}/${given.organisation}` : given.url,
      hook_attributes: { url: given.delivery === 'relay' ? given.url : toWebhookUrl(given.url) },
      redirect_url: `${request.headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'}://${request.headers.host}/setup/done`,
    };
    const owner = given.organisation && `/organizations/${given.organisation}`;
    send(
      response,
      200,
      handoverPage(`${settings.githubUrl}${owner}/settings/apps/new?state=${secrets.state}`, manifest),
    );
  };

  const takeCode: Handler = async (_, response, url) => {
    let app: z.infer<typeof registered>;
    try {
      const code = url.searchParams.get('code') ?? '';
      app = registered.parse(
        (await new Octokit({ baseUrl: settings.apiUrl }).rest.apps.createFromManifest({ code })).data,
      );
    } catch (error) {
      const advice = 'Reload this page; if an hour has passed, delete the App on GitHub and start again.';
      return send(
        response,
        502,
        problemPage(`GitHub did not hand over the App's credentials: ${errorMessage(error)}. ${advice}`),
      );
    }
    const keptIn = keep({
      APP_ID: String(app.id),
      PRIVATE_KEY: Buffer.from(app.pem).toString('base64'),
      WEBHOOK_SECRET: app.webhook_secret,
      [given?.delivery === 'relay' ? 'WEBHOOK_PROXY_URL' : 'PUBLIC_URL']: given?.url,
      ...(!settings.dashboard.token && { DASHBOARD_TOKEN: randomBytes(24).toString('hex') }),
      ...(!apiKey && { ANTHROPIC_API_KEY: given?.apiKey }),
    });
    used = true;
    send(response, 200, donePage(app.html_url, keptIn));
    finished.resolve();
  };

  const routes: Routes = {
    'GET /healthz': (_, response) => reply(response, 503, { status: 'waiting for set-up; its link is in the log' }),
    'GET /': guarded('token', showForm),
    'GET /setup': guarded('token', showForm),
    'POST /setup': guarded('token', takeAnswers),
    'GET /setup/done': guarded('state', takeCode),
  };
  return { routes, path: `/setup?token=${secrets.token}`, finished: finished.promise };
}
