import Anthropic, { APIError } from '@anthropic-ai/sdk';
import { checkMcpServer } from '../../agent/mcp/operator-tools.ts';
import { mcpServers } from '../../config/mcp.ts';
import { DEFAULT_MODEL } from '../../config/repository.ts';
import { modelSettings, serverSettings, storeSettings } from '../../config/settings.ts';
import { errorMessage } from '../../config/user-error.ts';
import { inspectDatabase } from '../../store/store.ts';
import { describeCaps } from '../../worker/daily-caps.ts';
import { type DoctorCheck, diagnoseError, failed, ok, warning } from './check.ts';

export const database: DoctorCheck = async (env) => [ok(await inspectDatabase(storeSettings(env)))];

/** Checks the key by looking the default model up. That is free, but cannot show whether the account has credit. */
export const model: DoctorCheck = async (env, signal) => {
  const { apiKey, baseUrl } = modelSettings(env);
  const client = new Anthropic({ apiKey, authToken: null, baseURL: baseUrl ?? null, maxRetries: 1 });
  try {
    const { id } = await client.models.retrieve(DEFAULT_MODEL, null, { signal });
    return [ok(`the key is accepted, and ${id} is available`)];
  } catch (error) {
    const status = error instanceof APIError ? error.status : undefined;
    const message = (error instanceof APIError && error.apiMessage) || errorMessage(error);
    if (status === 401 || status === 403) {
      return [
        failed(`The API refuses the key: ${message}`, 'Set ANTHROPIC_API_KEY to a key from the Anthropic Console.'),
      ];
    }
    if (status === 404) {
      const remedy =
        'If ANTHROPIC_BASE_URL is a gateway that lists no models, all may be well. Otherwise set `model` in each `.github/agent.yml`.';
      return [warning(`The default model, ${DEFAULT_MODEL}, was not found, so the key is unproven.`, remedy)];
    }
    return status === undefined
      ? [failed(`The API cannot be reached: ${message}`, 'Check the network, and ANTHROPIC_BASE_URL if it is set.')]
      : [failed(`The API answered ${status}: ${message}`, 'Try again in a few minutes.')];
  }
};

/** Reports the daily caps. */
export const spending: DoctorCheck = async (env) => [ok(describeCaps(serverSettings(env).dailyCaps))];

/** Connects to each of the operator's MCP servers, and lists its tools. */
export const mcp: DoctorCheck = async (env) => {
  const servers = mcpServers(env).map((server) =>
    checkMcpServer(server).then((tools) => ok(`${server.name} offers ${tools.join(', ')}`), diagnoseError),
  );
  return Promise.all(servers);
};

export const dashboard: DoctorCheck = async (env) => {
  const { dashboard: settings, publicUrl } = serverSettings(env);
  if (!settings.token)
    return [warning('It is closed.', 'Set DASHBOARD_TOKEN to the output of `openssl rand -hex 24`.')];
  if (settings.links === 'off') return [ok('open to the operator, with no links to runs')];
  if (!publicUrl) return [warning('No links to runs can be posted.', 'Set PUBLIC_URL, or DASHBOARD_LINKS=off.')];
  return [ok(`${new URL('/dashboard', publicUrl)}, with links to runs in ${settings.links} repositories`)];
};
