import type { IncomingMessage } from 'node:http';
import { type Handler, type Routes, readBody } from '../http/server.ts';
import type { Overview, RunRow } from '../store/overview.ts';
import type { Runs } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { now } from '../store/schema.ts';
import { isPrivateSince } from '../store/visibility.ts';
import { type AccessControl, LINK_DAYS, type Viewer } from './access.ts';
import { html } from './html.ts';
import { shownJob } from './listed-run.ts';
import type { Pages } from './pages.ts';
import { PIECES } from './pieces.ts';
import { type Answer, respond } from './respond.ts';
import { retryDelivery, retryJobFor } from './retry.ts';
import { HOME, runPath } from './views/addresses.ts';
import { sheet, signInPage } from './views/layout.ts';

interface Parts {
  access: AccessControl;
  db: Database;
  pages: Pages;
  overview: Overview;
  runs: Runs;
}

interface Asked {
  request: IncomingMessage;
  url: URL;
  id: string;
}

const FORM_BYTES = 4096;
const BAD_LINK = `This link does not open a run. A link lapses after ${LINK_DAYS} days, and when the operator changes the token or its repository is made public.`;

const readForm = async (request: IncomingMessage) => new URLSearchParams(await readBody(request, FORM_BYTES));

function problem(status: number, title: string, advice: string, viewer?: Viewer): Answer {
  return { status, page: sheet(title, html`<p>${advice}</p>`, viewer) };
}

const missing = (viewer: Viewer) =>
  problem(404, 'Not found', 'Check the address. Transcripts and logs of old runs are deleted.', viewer);

function signIn(next: string, why?: string): Answer {
  return { status: 401, page: signInPage(next, why), headers: { 'www-authenticate': 'Bearer' } };
}

/** Every route but signing in goes through one of the three guards here. */
export function dashboardRoutes({ access, db, pages, overview, runs }: Parts): Routes {
  const open =
    (answer: (asked: Asked) => Promise<Answer>): Handler =>
    async (request, response, url, { id = '' }) =>
      respond(request, response, await answer({ request, url, id }));

  const forOperator = (answer: (viewer: Viewer, asked: Asked) => Promise<Answer>) =>
    open(async (asked) => {
      const viewer = access.operator(asked.request.headers);
      return viewer ? answer(viewer, asked) : signIn(asked.url.pathname);
    });

  const guestOf = async (key: string | null, row: RunRow | undefined) => {
    if (!key || !row) return undefined;
    const { repository } = shownJob.parse(JSON.parse(row.job));
    // Anyone may have copied a link while its repository was public, so going private again does not bring it back.
    const isPrivate = await isPrivateSince(db, repository, row.created_at);
    return access.guest(key, { id: row.id, createdAt: row.created_at, isPrivate });
  };

  const forReader = (answer: (viewer: Viewer, row: RunRow, asked: Asked) => Promise<Answer>) =>
    open(async (asked) => {
      const [row, key] = [await overview.run(asked.id), asked.url.searchParams.get('key')];
      const viewer = access.operator(asked.request.headers) ?? (await guestOf(key, row));
      if (!viewer) return signIn(runPath(asked.id), key ? BAD_LINK : undefined);
      return row ? answer(viewer, row, asked) : missing(viewer);
    });

  const forAction = (act: (viewer: Viewer, asked: Asked) => Promise<Answer>) =>
    open(async (asked) => {
      const { request, id } = asked;
      const viewer = access.operator(request.headers);
      if (!viewer) return signIn(id ? runPath(id) : HOME);
      if (access.mayAct(request.headers, (await readForm(request)).get('proof'))) return act(viewer, asked);
      return problem(403, 'Nothing was done', 'The form is not of this session. Load its page again.', viewer);
    });

  const pieces = Object.keys(PIECES).map((kind) => [
    `GET ${HOME}/runs/:id/${kind}`,
    forReader(async (viewer, row, { url }) => {
      const page = await pages.piece(viewer, row, kind, url.searchParams);
      return page ? { page } : missing(viewer);
    }),
  ]);

  return {
    [`GET ${HOME}`]: forOperator(async (viewer, { request, url }) => ({
      page: await pages.runs(viewer, url.searchParams, 'x-live' in request.headers),
    })),
    [`GET ${HOME}/memory`]: forOperator(async (viewer) => ({ page: await pages.memory(viewer) })),
    [`GET ${HOME}/runs/:id`]: forReader(async (viewer, row) => ({ page: await pages.run(viewer, row) })),
    ...Object.fromEntries(pieces),

    [`POST ${HOME}/runs/:id/cancel`]: forAction(async (viewer, { id }) => {
      if (!(await overview.run(id))) return missing(viewer);
      await runs.cancel(id, 'The operator cancelled this run.');
      return { redirect: runPath(id) };
    }),
    [`POST ${HOME}/runs/:id/retry`]: forAction(async (viewer, { id }) => {
      const row = await overview.run(id);
      if (!row) return missing(viewer);
      const job = await retryJobFor(overview, row);
      if (!job) return problem(409, 'This run cannot be retried', 'Give the command on GitHub instead.', viewer);
      const repository = { ...job.repository, private: await isPrivateSince(db, job.repository, now()) };
      return { redirect: runPath((await runs.add(retryDelivery(id), { ...job, repository }, row.lane)) ?? id) };
    }),

    [`GET ${HOME}/sign-in`]: forOperator(async () => ({ redirect: HOME })),
    [`POST ${HOME}/sign-in`]: open(async ({ request }) => {
      const form = await readForm(request);
      const next = /^\/dashboard(\/[\w-]+)*$/.exec(form.get('next') ?? '')?.[0] ?? HOME;
      const cookie = access.signIn(form.get('token'), /^https/.test(String(request.headers['x-forwarded-proto'])));
      return cookie ? { redirect: next, headers: { 'set-cookie': cookie } } : signIn(next, 'That is not the token.');
    }),
    [`POST ${HOME}/sign-out`]: forAction(async () => ({ redirect: HOME, headers: { 'set-cookie': access.signOut() } })),
  };
}
