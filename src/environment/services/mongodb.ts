import { quote } from '../../text/quote.ts';
import { firstSet, isListening, type ServerKind } from './server.ts';

type Bson = string | number | Bson[] | { [key: string]: Bson };

const int32 = (value: number) => Buffer.from(Int32Array.of(value).buffer);
const withLength = (...parts: Buffer[]) => Buffer.concat([int32(Buffer.concat(parts).length + 4), ...parts]);

function encode(document: object): Buffer {
  const elements = Object.entries(document).flatMap(([key, value]: [string, Bson]) => {
    const head = (type: number) => Buffer.concat([Buffer.of(type), Buffer.from(`${key}\0`)]);
    if (typeof value === 'number') return [head(0x10), int32(value)];
    if (typeof value !== 'string') return [head(Array.isArray(value) ? 4 : 3), encode(value)];
    return [head(2), int32(Buffer.byteLength(value) + 1), Buffer.from(`${value}\0`)];
  });
  return withLength(...elements, Buffer.of(0));
}

const OP_MSG = 2013;

/** The server comes with no client, so the few commands that set it up are sent by the shell, as bytes. */
function send(command: Record<string, Bson>): string {
  const message = withLength(...[1, 0, OP_MSG, 0].map(int32), Buffer.of(0), encode({ ...command, $db: 'admin' }));
  return `send '${message.toString('hex').replace(/../g, '\\x$&')}'`;
}

/** Sends a message and prints the answer in hexadecimal. */
const sendFunction = (port: number) => `send() (
  exec 3<>/dev/tcp/127.0.0.1/${port}; printf "$1" >"$data/message"; cat "$data/message" >&3
  length=$(dd bs=1 count=4 <&3 2>/dev/null | od -An -tu4)
  dd bs=1 count=$((length - 4)) <&3 2>/dev/null | od -An -v -tx1 | tr -d ' \\n'
)`;
const IS_PRIMARY = Buffer.from('ismaster\0\x01').toString('hex');

export const mongodb: ServerKind = {
  toolchain: 'mongodb',
  images: /^mongo(db(-community-server)?)?$/,
  port: 27017,
  version: (tag) => /^\d+/.exec(tag)?.[0],
  commands({ port, env, args }) {
    const user = firstSet(env, 'MONGO_INITDB_ROOT_USERNAME', 'MONGODB_INITDB_ROOT_USERNAME', 'MONGODB_ROOT_USER');
    const pwd = firstSet(env, 'MONGO_INITDB_ROOT_PASSWORD', 'MONGODB_INITDB_ROOT_PASSWORD', 'MONGODB_ROOT_PASSWORD');
    const replicaSet = /--replSet[= ](\S+)/.exec(args.join(' '))?.[1];
    const members = [{ _id: 0, host: `localhost:${port}` }];
    const options = [
      '--port',
      String(port),
      '--bind_ip',
      '127.0.0.1',
      '--nounixsocket',
      '--wiredTigerCacheSizeGB',
      '0.25',
    ];
    if (replicaSet) options.push('--replSet', replicaSet);
    // The marker is outside `$data`, which `ready` does not know.
    const marker = `"\${TMPDIR:-/tmp}/mongodb-${port}.ready"`;
    const run = `
${sendFunction(port)}
rm -f ${marker}; mkdir -p "$data/files"
# From version 5 on, a replica set waits for its clients before it stops.
quick=$(mongod --version | grep -q 'version v[34]\\.' || echo --setParameter shutdownTimeoutMillisForSignaledShutdown=0)
mongod $quick --dbpath "$data/files" ${options.map(quote).join(' ')} & server=$!
until (${isListening(port)}) 2>/dev/null; do kill -0 $server; sleep 0.05; done
${replicaSet ? send({ replSetInitiate: { _id: replicaSet, members } }) : ''}
until [[ $(${send({ isMaster: 1 })}) == *${IS_PRIMARY}* ]]; do kill -0 $server; sleep 0.05; done
${pwd ? send({ createUser: user ?? 'root', pwd, roles: ['root'] }) : ''}
: >${marker}
until wait $server || ! kill -0 $server; do :; done`;
    return { run, ready: `rm ${marker}` };
  },
};
