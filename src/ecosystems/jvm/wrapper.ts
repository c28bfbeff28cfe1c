import { writeScript } from '../shared/shims.ts';

const FILE = 'fallback.sh';

/**
 * A statement that lets a committed wrapper download its tool into `folder`. If it cannot, a shell function of the
 * wrapper's name starts the provided `program`, so that commands run as written and the checkout stays as it is.
 */
export function fallBackFromWrapper(wrapper: string, program: string, folder: string): string {
  const file = `${folder}/${FILE}`;
  const define = writeScript(file, `function ./${wrapper} { ${program} "$@"; }`);
  return `mkdir -p ${folder} && { bash ./${wrapper} --version || { ${define} && source ${file}; }; }`;
}

/** Makes every shell load that function, if it was written. */
export const wrapperVariables = (folder: string): Record<string, string> => ({ BASH_ENV: `${folder}/${FILE}` });
