import { collectEntries } from '../../../ecosystems/index.ts';
import {
  asArguments,
  commandLine,
  ignored,
  type KnownAction,
  setsUp,
  splitWords,
} from '../../../ecosystems/shared/actions.ts';
import { quote } from '../../../text/quote.ts';

/** Caches, uploads, reports, questions about the change, and Patchproof itself. Without them a job checks the same things. */
const HARMLESS =
  /^actions\/(checkout|(up|down)load-artifact|labeler|stale)\b|(^|[/-])cache\b|codecov|coveralls|codeclimate|harden-runner|paths-filter|changed-files|skip-duplicate|cancel-workflow|alls-green|free-disk-space|maximize-build-space|problem-matcher|-comment\b|slack|discord|test-report|junit-report|test-summary|test-result|nx-set-shas|^docker\/setup-|tmate|telemetry|\/patchproof$/;
const DEPLOYS =
  /deploy|publish|release|pages|login|credentials|\bauth\b|build-push|auto-commit|add-and-commit|create-pull-request|automerge|app-token|attest|vercel|netlify|wrangler|chromaui|^changesets\/|^autofix-ci\//;

const retry: KnownAction = ({ command }) => ({ run: command });
const headless: KnownAction = ({ run, 'working-directory': cwd }) => ({ run, cwd });

/** An action that starts a Compose project. One with `test-container` runs its tests in there, and so needs Docker. */
const composeUp: KnownAction = ({ 'compose-file': named, cwd, 'test-container': container, ...inputs }) => {
  const files = splitWords(named ?? inputs.file ?? '').map((file) => `-f ${quote(file)}`);
  const compose = commandLine('docker compose', ...files, asArguments(inputs['compose-flags']));
  const action = container ? `run ${quote(container)}` : commandLine('up -d', asArguments(inputs.services));
  return { run: `${compose} ${action}`, cwd };
};

/** The actions of no one language. */
const NEUTRAL: Record<string, KnownAction> = {
  'nick-fields/retry': retry,
  'nick-invision/retry': retry,
  'coactions/setup-xvfb': headless,
  'gabrielbb/xvfb-action': headless,
  'awalsh128/cache-apt-pkgs-action': ({ packages }) => ({
    run: commandLine('sudo apt-get install -y', asArguments(packages)),
  }),
  'extractions/setup-just': setsUp('just', 'just-version'),
  'arduino/setup-task': setsUp('task'),
  'bufbuild/buf-setup-action': setsUp('buf'),
  'go-task/setup-task': setsUp('task'),
  // conda-forge numbers its releases in another way.
  'arduino/setup-protoc': () => ({ toolchains: [{ name: 'protoc' }] }),
  'taiki-e/install-action': ({ tool }, ref) => ({
    toolchains: (tool ?? ref).split(/[\s,]+/).flatMap((one) => {
      const [name, version] = one.split('@');
      return name ? { name, version } : [];
    }),
  }),
  // These install what the version files name, and those are read in any case.
  'jdx/mise-action': ignored,
  'asdf-vm/actions/install': ignored,
  'hoverkraft-tech/compose-action': composeUp,
  'isbang/compose-action': composeUp,
  'adambirds/docker-compose-action': composeUp,
  'yu-ichiro/spin-up-docker-compose-action': composeUp,
  'supercharge/redis-github-action': (inputs) => ({
    service: {
      image: `redis:${inputs['redis-version'] ?? 'latest'}`,
      port: `${inputs['redis-port'] ?? 6379}:6379`,
      command: inputs['redis-password'] ? ['--requirepass', inputs['redis-password']] : [],
    },
  }),
  'shogo82148/actions-setup-redis': (inputs) => ({
    service: { image: `redis:${inputs['redis-version'] ?? 'latest'}`, port: `${inputs['redis-port'] ?? 6379}:6379` },
  }),
  'supercharge/mongodb-github-action': (inputs) => ({
    service: {
      image: `mongo:${inputs['mongodb-version'] ?? 'latest'}`,
      port: `${inputs['mongodb-port'] ?? 27017}:27017`,
      env: {
        MONGO_INITDB_ROOT_USERNAME: inputs['mongodb-username'],
        MONGO_INITDB_ROOT_PASSWORD: inputs['mongodb-password'],
      },
      command: inputs['mongodb-replica-set'] ? ['--replSet', inputs['mongodb-replica-set']] : [],
    },
  }),
  'ikalnytskyi/action-setup-postgres': ({
    username = 'postgres',
    password = 'postgres',
    database,
    port,
    ...inputs
  }) => ({
    service: {
      image: `postgres:${inputs['postgres-version'] ?? 'latest'}`,
      port: `${port ?? 5432}:5432`,
      env: { POSTGRES_USER: username, POSTGRES_PASSWORD: password, POSTGRES_DB: database },
    },
  }),
  'harmon758/postgresql-action': (inputs) => ({
    service: {
      image: `postgres:${inputs['postgresql version'] ?? 'latest'}`,
      port: '5432',
      env: { POSTGRES_USER: inputs['postgresql user'], POSTGRES_DB: inputs['postgresql db'] },
    },
  }),
  'shogo82148/actions-setup-mysql': ({ distribution = 'mysql', user, password, ...inputs }) => ({
    service: {
      image: `${distribution}:${inputs['mysql-version'] ?? 'latest'}`,
      port: '3306',
      env: { MYSQL_ROOT_PASSWORD: inputs['root-password'], MYSQL_USER: user, MYSQL_PASSWORD: password },
    },
  }),
  ...Object.fromEntries(
    Object.entries({ postgres: '5432', mysql: '3306', mariadb: '3306', mongodb: '27017' }).map(([server, port]) => {
      const action: KnownAction = ({ [`${server}-version`]: version = 'latest', database }) => ({
        service: { image: `${server}:${version}`, port, env: { POSTGRES_DB: database, MYSQL_DATABASE: database } },
      });
      return [`ankane/setup-${server}`, action];
    }),
  ),
};

const KNOWN = new Map([...Object.entries(NEUTRAL), ...collectEntries(({ actions }) => actions?.known)]);

/** What is known of an action, by its `owner/name` in lower case. */
export function lookUpAction(name: string): KnownAction | 'deploys' | undefined {
  return KNOWN.get(name) ?? (HARMLESS.test(name) ? ignored : DEPLOYS.test(name) ? 'deploys' : undefined);
}
