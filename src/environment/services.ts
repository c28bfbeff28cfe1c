import type { ServiceConfig } from '../config/repository.ts';
import { quote } from '../text/quote.ts';

/** The exit code of a script whose service never came up. */
export const SERVICE_FAILED = 125;

/** Starts each service, waits until it is ready, runs the script and stops the services, all in one sandbox. */
export function withServices(services: ServiceConfig[], script: string): string {
  if (services.length === 0) return script;
  const starts = services.map(({ name, run, ready, timeout }) => {
    const complaint = `Service ${name} did not become ready. Check its "run" and "ready" commands. Its output:`;
    return `start_service ${quote(run)} ${quote(ready)} ${Math.ceil(timeout)} ${quote(complaint)}`;
  });
  return `services=()
trap 'for service in "\${services[@]}"; do kill -TERM -- "-$service" 2>/dev/null; done' EXIT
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
${starts.join('\n')}
(
${script}
)`;
}
