import type { ServerSettings } from '../config/settings.ts';
import type { Handler, Routes } from '../http/server.ts';
import { Overview } from '../store/overview.ts';
import { Totals } from '../store/overview-totals.ts';
import type { Run, Runs } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { AccessControl } from './access.ts';
import { ASSETS } from './assets.ts';
import { metrics } from './metrics.ts';
import { Pages } from './pages.ts';
import { respond } from './respond.ts';
import { dashboardRoutes } from './routes.ts';
import { address, HOME, runPath } from './views/addresses.ts';
import { closedPage } from './views/layout.ts';

interface DashboardOptions {
  db: Database;
  runs: Runs;
  settings: Pick<ServerSettings, 'dashboard' | 'githubUrl' | 'publicUrl'>;
  /** The server's own secrets, to keep off every page. */
  secrets: string[];
}

interface Dashboard {
  /** The given routes with the pages and `/metrics` added, and all of them timed. */
  around(routes: Routes): Routes;
  /** A signed link to a run's page, if one may be shown in its repository. */
  linkTo(run: Pick<Run, 'id' | 'job' | 'createdAt'>): string | undefined;
}

const closed: Handler = (request, response) => respond(request, response, { status: 403, page: closedPage() });

const assets = Object.values(ASSETS).map(({ path, type, body }): [string, Handler] => [
  `GET ${path}`,
  (_, response) => {
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'max-age=31536000, immutable' };
    response.writeHead(200, headers).end(body);
  },
]);

export function createDashboard({ db, runs, settings, secrets }: DashboardOptions): Dashboard {
  const { token, metricsToken, links } = settings.dashboard;
  const access = token ? new AccessControl(token, links) : undefined;
  const { serve, timed } = metrics(new Totals(db), [metricsToken, token]);
  const pages = access
    ? dashboardRoutes({
        access,
        db,
        runs,
        overview: new Overview(db),
        pages: new Pages({ db, runs }, settings.githubUrl, secrets),
      })
    : { [`GET ${HOME}`]: closed, [`GET ${runPath(':id')}`]: closed };

  return {
    around: (routes) =>
      timed({
        ...routes,
        ...pages,
        ...Object.fromEntries(assets),
        'GET /': (request, response) => respond(request, response, { redirect: HOME }),
        'GET /metrics': serve,
      }),
    linkTo({ id, job, createdAt }) {
      const key = access?.keyTo({ id, createdAt, isPrivate: job.repository.private });
      return key && settings.publicUrl && new URL(address(runPath(id), { key }), settings.publicUrl).href;
    },
  };
}
