import { quote } from '../text/quote.ts';

/** The exit code of a script whose service never came up. */
export const SERVICE_FAILED = 125;
/** A database that is given time to stop keeps what the script wrote, for the next one. */
const STOP_SECONDS = 10;

/** A server as two shell commands. */
export interface RunnableService {
  name: string;
  run: string;
  /** Succeeds once it is up. */
  ready: string;
  /** Seconds to wait for that. */
  timeout: number;
  /** The image that it stands in for, if its commands are not the repository's own. */
  image?: string | undefined;
  /** Variables that lead its clients to it, unless the script's environment has them already. */
  env?: Record<string, string> | undefined;
}

/** Starts each service, waits until it is ready, runs the script and stops the services, all in one sandbox. */
export function withServices(services: RunnableService[], script: string): string {
  if (services.length === 0) return script;
  const starts = services.map(({ name, run, ready, timeout, image }) => {
    const remedy = image
      ? `Install the server of ${image}, or give it "run" and "ready" commands under "services:" in .github/agent.yml.`
      : 'Check its "run" and "ready" commands.';
    const complaint = `Service ${name} did not become ready. ${remedy} Its output:`;
    const start = `start_service ${quote(run)} ${quote(ready)} ${Math.ceil(timeout)} ${quote(complaint)}`;
    return image ? `${start}; databases+=("\${services[@]: -1}")` : start;
  });
  const defaults = services
    .flatMap(({ env = {} }) => Object.entries(env))
    .map(([name, value]) => `[ -n "\${${name}+set}" ] || export ${name}=${quote(value)}`);
  return `services=() databases=()
stop_services() {
  local service deadline=$((SECONDS + ${STOP_SECONDS}))
  for service in "\${services[@]}"; do kill -TERM -- "-$service"; done
  for service in "\${databases[@]}"; do
    while kill -0 "$service" && [ "$SECONDS" -le "$deadline" ]; do sleep 0.05; done
  done
} 2>/dev/null
trap stop_services EXIT
start_service() {
  local log deadline=$((SECONDS + $3)) service
  log=$(mktemp)
  set -m; bash -c "$1" >"$log" 2>&1 </dev/null & service=$!; set +m
  services+=("$service")
  until bash -c "$2" >/dev/null 2>&1; do
    # A service that exits with 0 has left a daemon behind.
    if [ "$SECONDS" -gt "$deadline" ] || { ! kill -0 "$service" 2>/dev/null && ! wait "$service"; }; then
      echo "$4"; tail -n 40 "$log"; exit ${SERVICE_FAILED}
    fi
    sleep 0.1
  done
}
${[...starts, ...defaults].join('\n')}
(
${script}
)`;
}
