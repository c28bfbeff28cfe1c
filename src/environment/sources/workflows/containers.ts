import { splitWords } from '../../../ecosystems/shared/actions.ts';
import { splitAssignment } from '../compose.ts';
import { imageToolchain } from '../images.ts';
import {
  asObject,
  asText,
  asTexts,
  type ContextObject,
  type ContextValue,
  OTHER_KEYS,
  partlyKnown,
} from './expressions.ts';
import type { WorkflowPlace, WorkflowService, WorkflowToolchain } from './jobs.ts';
import { toScript } from './placeholders.ts';

/** A container may be given as just its image. */
const imageIn = (container: ContextValue | undefined): string => asText(asObject(container).image ?? container);

/** The toolchain that a job's `container` is the official image of. */
export function containerToolchains(container: ContextValue, place: WorkflowPlace): WorkflowToolchain[] {
  const toolchain = imageToolchain(imageIn(container));
  return toolchain ? [{ ...toolchain, ...place }] : [];
}

/** A service with only plain text in it. What the reader does not know is left empty. */
export function plainService({ name, image, env, ports, command = [], ...place }: WorkflowService): WorkflowService {
  const plain = (text: string) => toScript(text, () => false);
  const variables = Object.fromEntries(Object.entries(env).map(([key, value]) => [key, plain(value)]));
  return {
    name: plain(name),
    image: plain(image),
    env: variables,
    ports: ports.map(plain),
    command: command.map(plain),
    ...place,
  };
}

/** A job's evaluated `services`. One with an empty image is switched off. */
export function jobServices(services: ContextValue, placeFor: (name: string) => WorkflowPlace): WorkflowService[] {
  return Object.entries(asObject(services)).flatMap(([name, service]) => {
    const { env, ports, options, command } = asObject(service);
    const words = splitWords(asText(options));
    const given = words.filter((_, index) => /^(-e|--env)$/.test(words[index - 1] ?? '')).map(splitAssignment);
    const found = plainService({
      name,
      image: imageIn(service),
      env: { ...asTexts(env), ...Object.fromEntries(given) },
      ports: Array.isArray(ports) ? ports.map(asText) : [],
      command: splitWords(asText(command)),
      ...placeFor(name),
    });
    return found.image ? found : [];
  });
}

/** The `job` context. A port that GitHub would choose at random is the container's own here. */
export function jobContext(services: WorkflowService[]): ContextObject {
  const described = services.map(({ name, ports }) => {
    const published = ports.map((port) =>
      port
        .replace(/\/tcp$/, '')
        .split(':')
        .reverse(),
    );
    const outer = (inner: string) => published.find(([port]) => port === inner)?.[1] ?? inner;
    return [name, { id: name, ports: { [OTHER_KEYS]: outer } }];
  });
  return partlyKnown('job', { status: 'success', services: Object.fromEntries(described) });
}
