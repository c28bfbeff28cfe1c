import { splitWords } from '../../ecosystems/shared/actions.ts';
import { quote } from '../../text/quote.ts';
import { firstSet, isListening, type ServerKind } from './server.ts';

/** Options that name the container's files, or that would take the server out of the check's hands. */
const OF_THE_CONTAINER = /^--(port|bind|dir|daemonize|logfile|pidfile|loadmodule|include|aclfile|unixsocket|tls-.*)$/;

/** Valkey is a fork of Redis, and takes the same options. */
const redisLike = (name: 'redis' | 'valkey'): ServerKind => ({
  toolchain: name,
  images: new RegExp(`^${name}(-stack(-server)?|-bundle)?$`),
  port: 6379,
  version: (tag) => /^\d+/.exec(tag)?.[0],
  lacks: (image) => (image === name ? undefined : `the modules of ${image}`),
  commands({ image, port, env, args }) {
    const prefix = name.toUpperCase();
    const words = [...args, ...splitWords(firstSet(env, `${prefix}_ARGS`, `${prefix}_EXTRA_FLAGS`) ?? '')];
    let isKept = false;
    const options = words.filter((word) => {
      if (word.startsWith('--')) isKept = !OF_THE_CONTAINER.test(word);
      return isKept;
    });
    // The official images ignore this variable.
    const password = /bitnami/.test(image) && env[`${prefix}_PASSWORD`];
    const all = ['--save', '', ...(password ? ['--requirepass', password] : []), ...options];
    return {
      run: `${name}-server ${all.map(quote).join(' ')} --port ${port} --bind 127.0.0.1 --dir "$data"`,
      ready: isListening(port),
    };
  },
});

export const redis = redisLike('redis');
export const valkey = redisLike('valkey');
